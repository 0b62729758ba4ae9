"""Celery's command line on PAS2's app: `python -m pas2.stack.celery_main worker`.

`celery -A workers` would import a host project's `workers` package in place of ours.
"""

import importlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType

from pas2_core.errors import PAS2Error

_NAME = "pas2_workers"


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


def main() -> None:
    try:
        app = _workers().app
    except PAS2Error as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    sys.exit(app.start(["--quiet", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
