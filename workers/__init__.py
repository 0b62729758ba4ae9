"""The Celery app. A wheel installs this package as `pas2_workers`, so its imports are relative."""

from . import lifecycle, tasks
from .celery_app import app

__all__ = ["app", "lifecycle", "tasks"]
