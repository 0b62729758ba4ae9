"""Ended checks, their labels and the projects, in SQLite or PostgreSQL. See docs/dashboard.md."""

from .database import HistoryUnavailable, own_database_url
from .models import (
    EndedCheck,
    Facets,
    Filter,
    Group,
    Label,
    Page,
    ReviewFigures,
    StoredCheck,
)
from .projects import TOKEN_PREFIX, Project
from .store import History

__all__ = [
    "TOKEN_PREFIX",
    "EndedCheck",
    "Facets",
    "Filter",
    "Group",
    "History",
    "HistoryUnavailable",
    "Label",
    "Page",
    "Project",
    "ReviewFigures",
    "StoredCheck",
    "own_database_url",
]
