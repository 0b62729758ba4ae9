"""Progress on standard error: a bar at a terminal, and a line now and then in a log."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

from .runner import Tally
from .wording import duration, spent

_LOG_SECONDS = 30.0
#: The rate is that of the recent past, so that it follows a change of quota or workers.
_RATE_SECONDS = 120.0
#: Where rows are slow, the past reaches back over this many of them.
_RATE_MARKS = 20


class Gauge:
    """A tally as one line."""

    def __init__(self, tally: Tally) -> None:
        self._tally = tally
        self._marks: deque[tuple[float, int]] = deque()

    def line(self, now: float) -> str:
        tally, marks = self._tally, self._marks
        if not marks or marks[-1][1] != tally.checked_now:
            marks.append((now, tally.checked_now))
        while now - marks[0][0] > _RATE_SECONDS and len(marks) > _RATE_MARKS:
            marks.popleft()
        parts = [
            f"{tally.done:,}/{tally.rows:,} done",
            f"{tally.verdicts['hallucination']:,} flagged",
            f"{tally.verdicts['inconclusive']:,} failed",
            spent(tally.spending),
        ]
        then, checked = marks[0]
        if now > then and (rate := (tally.checked_now - checked) / (now - then)):
            parts.append(f"{rate:.1f} rows/s" if rate >= 1 else f"{60 * rate:.1f} rows/min")
            parts.append(f"{duration((tally.rows - tally.done) / rate)} left")
        return ", ".join(parts)


@contextmanager
def progress(tally: Tally, plain: Callable[[str], str]) -> Iterator[Callable[[], None]]:
    """Gives the function that shows the tally anew. `plain` makes text safe for a terminal."""
    console, gauge = Console(stderr=True), Gauge(tally)
    if not console.is_interactive:
        logged, obstacle = -math.inf, None

        def log() -> None:
            nonlocal logged, obstacle
            line = gauge.line(now := time.monotonic())
            if now - logged >= _LOG_SECONDS or tally.obstacle != obstacle:
                logged, obstacle = now, tally.obstacle
                console.out(f"{line}. {plain(obstacle or '')}".rstrip(), highlight=False)

        yield log
        return

    def draw() -> None:
        lines = [Text(gauge.line(time.monotonic()))]
        if tally.obstacle:
            lines.append(Text(plain(tally.obstacle), "yellow"))
        # The bar ends with no line break of its own.
        live.update(Group(*lines, ProgressBar(tally.rows, tally.done, width=72)))

    with Live(console=console, transient=True) as live:
        yield draw
