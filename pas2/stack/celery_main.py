"""Runs a worker or Flower on PAS2's Celery app, whatever a host project has set for its own.

    python -m pas2.stack.celery_main worker NAME
    python -m pas2.stack.celery_main flower [FLOWER'S OPTIONS]

`celery -A workers` would import a host project's `workers` package in place of ours.
"""

import importlib
import importlib.util
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from pas2_core.errors import PAS2Error

_NAME = "pas2_workers"
_READ_ON_IMPORT = (
    "FORKED_BY_MULTIPROCESSING",  # Changes how tasks are registered.
    "REMAP_SIGTERM",  # Makes SIGTERM stop a worker without draining it.
    *("C_STRICT_APP", "C_WARN_APP"),  # Celery's own code then raises, or prints tracebacks.
)
_READ_BY_FLOWER = (
    # Our flags say where Flower listens. Kubernetes sets FLOWER_PORT to a URL, which breaks it.
    *("FLOWER_ADDRESS", "FLOWER_PORT", "FLOWER_UNIX_SOCKET"),
    # Flower would mix its metrics with those of the host's server, in that folder.
    *("PROMETHEUS_MULTIPROC_DIR", "prometheus_multiproc_dir"),
)


def _workers() -> ModuleType:
    installed = importlib.util.find_spec(_NAME)
    if installed and installed.origin:  # An editable install has the folder, but no code in it.
        return importlib.import_module(_NAME)
    in_checkout = Path(__file__).parents[2] / "workers" / "__init__.py"
    spec = importlib.util.spec_from_file_location(_NAME, in_checkout)
    assert spec and spec.loader
    module = sys.modules[_NAME] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _take_from_environment(*names: str) -> dict[str, str]:
    """Remove the named variables and all `CELERY_*` from the environment, and return them."""
    found = [name for name in os.environ if name in names or name.startswith("CELERY_")]
    return {name: os.environ.pop(name) for name in found}


def _app() -> Any:
    try:
        return _workers().app
    except PAS2Error as error:
        print(error, file=sys.stderr)
        sys.exit(2)


def _run_worker(name: str) -> int:
    """Run a worker without Celery's command line, which reads APP, WORKER_QUEUES and many other
    variables. The host's variables are put back, for a `python:` target that needs them."""
    hosts = _take_from_environment(*_READ_ON_IMPORT)
    app = _app()
    os.environ.update(hosts)
    worker = app.Worker(hostname=name, without_gossip=True, without_mingle=True, quiet=True)
    worker.start()
    return int(worker.exitcode or 0)


def _run_flower(*options: str) -> int:
    _take_from_environment(*_READ_ON_IMPORT, *_READ_BY_FLOWER)
    from pas2 import flower  # Only here, since a worker has no use for Flower's imports.
    from pas2.client import Client

    flower.run(_app(), Client(), options)
    return 0


if __name__ == "__main__":
    _program, *_arguments = sys.argv[1:]
    sys.exit(_run_worker(*_arguments) if _program == "worker" else _run_flower(*_arguments))
