"""What every PAS2 process shares. Nothing here imports Celery."""
