"""What every PAS2 process shares. Nothing here imports Celery."""

VERSION = "0.3.0"
