"""`--keep-history`: decides whether a run's checks are archived, and waits until they are."""

import time
from collections.abc import Callable
from contextlib import suppress

from pas2_core.errors import Unavailable
from pas2_core.jobs.archive import Archive

from .journal import Journal

#: How long a run waits for a history that is not catching up.
_PATIENCE_SECONDS = 15.0


def keeps_history(
    journal: Journal, asked: bool, archive: Archive, note: Callable[[str], None]
) -> bool:
    """Whether to archive. Once one run of an output has asked for it, later runs do too."""
    if not (asked or journal.value("keep_history")):
        return False
    if (lag := archive.lag()) is None:
        note(
            "Warning: --keep-history has no effect, as no worker keeps a history. "
            "Start `pas2 up` first, or give the workers PAS2_DATABASE_URL."
        )
    elif lag.problem:
        note(f"Warning: the checks must wait for the history. {lag.problem}")
    if lag and journal.verdicts() and not journal.value("keep_history"):
        note("Warning: --keep-history does not archive rows that are already done.")
    if lag:
        journal.set_value("keep_history", True)
    return True


def wait_for_history(archive: Archive, note: Callable[[str], None]) -> None:
    """Wait for the history to catch up, because the command's own Redis ends with the command."""
    waiting, give_up = 0, 0.0
    with suppress(Unavailable):
        while (lag := archive.lag()) and lag.waiting:
            if lag.waiting != waiting:
                waiting, give_up = lag.waiting, time.monotonic() + _PATIENCE_SECONDS
            elif time.monotonic() > give_up:
                note(
                    f"Warning: {waiting:,} checks are in the output, but did not reach the "
                    f"history. {lag.problem or ''}".rstrip()
                )
                return
            time.sleep(0.1)
