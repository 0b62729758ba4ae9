"""Checks through the queue. A producer needs the Redis URL and no key."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pas2_core.jobs.batches import BatchCounts

from .blocking import Batch, Client, Job
from .decisions import GuardDecision
from .requests import Question, RequestFields

if TYPE_CHECKING:
    from pas2.async_client import AsyncBatch, AsyncClient, AsyncJob
else:

    def __getattr__(name: str) -> Any:
        """`pas2.async_client` is built on this package, so its names are looked up late."""
        if name not in __all__:
            raise AttributeError(f"module 'pas2.client' has no attribute {name!r}")
        return getattr(import_module("pas2.async_client"), name)


__all__ = [
    "AsyncBatch",
    "AsyncClient",
    "AsyncJob",
    "Batch",
    "BatchCounts",
    "Client",
    "GuardDecision",
    "Job",
    "Question",
    "RequestFields",
]
