"""Replaces a file in one step, so that no reader, kill or full disk meets half of it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(target: Path, draft: Path | None = None) -> Iterator[Path]:
    """Yields a path to write, which then takes the place of `target`, or of what it links to."""
    target = target.resolve()
    draft = draft or target.with_name(f".pas2-draft-{os.getpid()}")
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
