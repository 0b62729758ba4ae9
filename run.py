"""Runs PAS2 from a checkout, on a machine that has only Python 3.11 or later.

    python3 run.py check --local "What is the capital of Australia?"   any `pas2` command
    python3 run.py test [PYTEST OPTIONS]                               the tests
    python3 run.py lint                                                ruff, mypy, import rules
    python3 run.py benchmark speed                                     a file in benchmarks/

The first run installs the locked dependencies into `.venv`.
"""

import hashlib
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = str(VENV / "bin" / "python")


def install(extras: str) -> None:
    inputs = b"".join(
        (ROOT / name).read_bytes() for name in ("pyproject.toml", "requirements.lock")
    )
    digest = hashlib.sha256(inputs + os.fsencode(ROOT)).hexdigest()[:16]
    done = VENV / f"installed-{extras}-{digest}"
    if done.exists():
        return
    import fcntl

    VENV.mkdir(exist_ok=True)
    with (VENV / "install.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Two first commands may start at once.
        if done.exists():
            return
        print(f"Installing PAS2 into {VENV}. This happens once.", file=sys.stderr)
        if not (VENV / "bin" / "pip").exists():
            _must(sys.executable, "-m", "venv", str(VENV))
        pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        _must(*pip, "--no-compile", "-c", "requirements.lock", "-e", f".[{extras}]")
        # pip would compile on one core. Like pip, this passes over files that do not compile.
        code = [str(VENV / "lib"), "pas2", "pas2_core", "workers"]
        subprocess.call([PYTHON, "-Wignore", "-m", "compileall", "-qq", "-j0", *code], cwd=ROOT)
        done.touch()


def system_browser() -> bool:
    """Some tests open pages in Chromium. Whether the system has it, or could be given it."""
    if any(map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))):
        return True
    print("Installing Chromium for the browser tests.", file=sys.stderr)
    apt = "apt-get update -qq && apt-get install -y -qq --no-install-recommends chromium"
    if os.geteuid() != 0 or not shutil.which("apt-get"):
        return False
    quiet = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    return subprocess.call(apt, shell=True, env=quiet, stdout=subprocess.DEVNULL) == 0


def _must(*command: str) -> None:
    """Its output goes to stderr, since stdout may be someone's JSON."""
    if subprocess.call(command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=sys.stderr):
        sys.exit(f"This failed: {' '.join(command)}")


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 11) or os.name != "posix":
        sys.exit("PAS2 needs Python 3.11 or later, on Linux or macOS.")
    if arguments[:1] == ["lint"]:
        install("local,server,dev")
        _must(PYTHON, "-m", "ruff", "check", ".")
        _must(PYTHON, "-m", "ruff", "format", "--check", ".")
        _must(PYTHON, "-m", "mypy")
        _must(str(VENV / "bin" / "lint-imports"))
    elif arguments[:1] == ["test"]:
        with ThreadPoolExecutor() as beside:
            browser = beside.submit(system_browser)
            install("local,server,dev")
        if not browser.result():
            _must(PYTHON, "-m", "playwright", "install", "chromium")
        os.chdir(ROOT)
        # The tests mostly wait on other processes, so they run four at a time even on two cores.
        os.execv(PYTHON, [PYTHON, "-m", "pytest", "-n", "4", "--dist", "loadfile", *arguments[1:]])
    elif arguments[:1] == ["benchmark"] and arguments[1:]:
        install("local,server,dev")
        os.chdir(ROOT)
        os.execv(PYTHON, [PYTHON, "-m", f"benchmarks.{arguments[1]}", *arguments[2:]])
    else:
        install("local,server")
        os.execv(PYTHON, [PYTHON, "-P", "-m", "pas2", *arguments])


if __name__ == "__main__":
    main(sys.argv[1:])
