"""Starts, restarts and stops child processes."""

import logging
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pas2_core.errors import SettingsError

log = logging.getLogger(__name__)

#: The exit status of a command whose settings are wrong. Starting it again would not help.
_BAD_SETTINGS = 2


@dataclass
class Child:
    """A process under watchdog.py, in a session of its own, so Ctrl-C reaches only its owner."""

    name: str
    command: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)
    #: Where the child's output goes. By default, to our stderr.
    log: Path | None = None
    #: Seconds that the child gets to end when it is killed or orphaned.
    grace: float = 0.0
    #: A folder to remove when the child is killed or orphaned.
    scratch: Path | None = None
    _process: subprocess.Popen[bytes] | None = None
    _started: float = 0.0

    def start(self) -> "Child":
        self.kill()  # Closes the pipe to the previous process.
        watchdog = [sys.executable, "-I", "-S", str(Path(__file__).with_name("watchdog.py"))]
        with open(self.log or os.dup(2), "ab") as output:
            self._process = subprocess.Popen(
                [*watchdog, str(self.grace), str(self.scratch or ""), *self.command],
                env={**os.environ, **self.env},
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        self._started = time.monotonic()
        return self

    @property
    def alive(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def ask_to_stop(self) -> None:
        if self._process:
            self._process.terminate()

    def kill(self) -> None:
        if self._process and self._process.stdin:
            self._process.stdin.close()
            self._process.wait()

    def revive(self) -> None:
        """Start the child again if it has died, at most every two seconds."""
        if self._process is None or self.alive:
            return
        if self._process.returncode == _BAD_SETTINGS:
            raise self.failure()
        if time.monotonic() - self._started > 2:
            log.warning(
                "%s ended with status %s: starting it again", self.name, self._process.poll()
            )
            self.start()

    def failure(self) -> SettingsError:
        said = "Its output is above."
        if self.log:
            with suppress(OSError, IndexError):
                said = self.log.read_text(errors="replace").strip().splitlines()[-1]
        return SettingsError(f"{self.name} could not start. {said.partition(' ERROR ')[2] or said}")


def stop_all(children: Iterable[Child]) -> None:
    """Ask every child to stop, then wait. A KeyboardInterrupt ends the wait."""
    children = list(children)
    for child in children:
        child.ask_to_stop()
    while any(child.alive for child in children):
        time.sleep(0.05)


def python_module(module: str, *arguments: str) -> list[str]:
    """`-P` keeps the working folder, which may hold a host project, off the import path."""
    return [sys.executable, "-P", "-m", module, *arguments]
