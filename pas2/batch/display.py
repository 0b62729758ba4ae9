"""Shows a batch's progress on standard error: a bar at a terminal, occasional lines in a log."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

from .messages import duration, spent
from .progress import Progress

_LOG_SECONDS = 30.0
#: The rate covers this many seconds, so that it follows a change of quota or workers.
_RATE_SECONDS = 120.0
#: Where rows are slow, the rate reaches back over this many of them.
_RATE_MARKS = 20


class ProgressLine:
    def __init__(self, progress: Progress) -> None:
        self._tally = progress
        self._marks: deque[tuple[float, int]] = deque()

    def line(self, now: float) -> str:
        progress, marks = self._tally, self._marks
        if not marks or marks[-1][1] != progress.checked_now:
            marks.append((now, progress.checked_now))
        while now - marks[0][0] > _RATE_SECONDS and len(marks) > _RATE_MARKS:
            marks.popleft()
        parts = [
            f"{progress.done:,}/{progress.rows:,} done",
            f"{progress.verdicts['hallucination']:,} flagged",
            f"{progress.verdicts['inconclusive']:,} failed",
            spent(progress.spending),
        ]
        then, checked = marks[0]
        if now > then and (rate := (progress.checked_now - checked) / (now - then)):
            parts.append(f"{rate:.1f} rows/s" if rate >= 1 else f"{60 * rate:.1f} rows/min")
            parts.append(f"{duration((progress.rows - progress.done) / rate)} left")
        return ", ".join(parts)


@contextmanager
def progress_display(
    progress: Progress, plain: Callable[[str], str]
) -> Iterator[Callable[[], None]]:
    """Gives the function that shows the progress anew. `plain` makes text safe for a terminal."""
    console, summary = Console(stderr=True), ProgressLine(progress)
    if not console.is_interactive:
        logged, obstacle = -math.inf, None

        def log() -> None:
            nonlocal logged, obstacle
            line = summary.line(now := time.monotonic())
            if now - logged >= _LOG_SECONDS or progress.obstacle != obstacle:
                logged, obstacle = now, progress.obstacle
                console.out(f"{line}. {plain(obstacle or '')}".rstrip(), highlight=False)

        yield log
        return

    def draw() -> None:
        lines = [Text(summary.line(time.monotonic()))]
        if progress.obstacle:
            lines.append(Text(plain(progress.obstacle), "yellow"))
        # The bar ends with no line break of its own.
        live.update(Group(*lines, ProgressBar(progress.rows, progress.done, width=72)))

    with Live(console=console, transient=True) as live:
        yield draw
