"""Builds the Celery app, and the state that its tasks and duties are handed."""

import runpy
from pathlib import Path
from typing import Any

from pas2_core.jobs.connection.link import Link, configured_url
from pas2_core.jobs.profile import group_of
from pas2_core.settings import Settings

from . import celery_patches, dispatch, tasks
from .lifecycle import Lifecycle
from .runtime import Runtime


def create_app(settings: Settings) -> Any:
    """Build the app. It connects and loads nothing until a worker starts, so Flower uses it too."""
    link = Link(configured_url(settings), settings.prefix, connections=16, timeout=10)
    app = celery_patches.new_app(link.address)
    app.config_from_object(_celery_settings() | dispatch.queue_settings(group_of(settings)))
    app.conf.worker_concurrency = settings.concurrency
    # Another app may share the database.
    app.conf.broker_transport_options["global_keyprefix"] = link.key("celery", "")
    app.set_default()

    runtime = Runtime(settings, link, dispatch.Dispatcher(app, link))
    tasks.register(app, runtime)
    Lifecycle(runtime).connect()
    return app


def _celery_settings() -> dict[str, Any]:
    """Read celeryconfig.py by path, since a host project may have a module of that name."""
    inside = Path(__file__).with_name("celeryconfig.py")
    names = runpy.run_path(str(inside if inside.exists() else inside.parents[1] / inside.name))
    return {name: value for name, value in names.items() if not name.startswith("_")}
