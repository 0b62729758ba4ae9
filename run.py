"""Runs PAS2 from a checkout, on a machine that has only Python 3.11 or later.

    python3 run.py check --local "What is the capital of Australia?"   any `pas2` command
    python3 run.py test [PYTEST OPTIONS]                               the tests
    python3 run.py lint                                                ruff, mypy, import rules
    python3 run.py benchmark speed                                     a file in benchmarks/

Each command first installs into `.venv` what it needs and is not yet there, at the locked versions.
"""

import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = str(VENV / "bin" / "python")
PIP = [PYTHON, "-m", "pip", "--disable-pip-version-check"]

#: Extras of pyproject.toml, and the words that call for each in a command or in PAS2's settings.
CALLED_FOR_BY = {
    "local": ("--local", "local:"),
    "parquet": (".parquet", ".pq"),
    "plot": ("--plot",),
    "server": ("pas2_database_url", "--keep-history"),
}
#: What every command gets: PAS2 itself, and the means to fetch a Redis server or a model.
BASE = {"downloads"}
#: What the tests get.
EVERYTHING = {*BASE, *CALLED_FOR_BY, "nli", "dev"}
#: The lock leaves PyTorch out, since its build differs with the machine.
TORCH = "torch==2.13.0"
#: Roughly what each adds to the disk, on Linux. There PyTorch, in `train`, brings CUDA.
MEGABYTES = {
    "downloads": 230,
    "local": 80,
    "server": 60,
    "parquet": 190,
    "plot": 140,
    "dev": 380,
    "nli": 220,
    "train": 5400,
}
#: The judge's name as a whole value, as in `--judge=nli`, and not as a word in a question.
NLI_JUDGE = re.compile(r"([\w-]+=\s*)?['\"]?nli(:\S+)?['\"]?\s*(#.*)?")
INTEL_MAC = (
    "Some of PAS2's libraries have no wheel for Intel Macs. Compiling them needs Rust "
    "(https://rustup.rs), and the nli judge cannot be installed. Docker Compose needs neither."
)


def extras_for(arguments: list[str], settings: Mapping[str, str]) -> set[str]:
    """`check` is the first command that anyone runs, so it gets no more than it needs."""
    words = [*arguments, *(f"{name}={value}" for name, value in settings.items() if value)]
    said = " ".join(words).lower()
    extras = {extra for extra, signs in CALLED_FOR_BY.items() if any(s in said for s in signs)}
    for judge in filter(None, map(NLI_JUDGE.fullmatch, words)):
        # Only a plain NLI model, from the hub or from a folder, needs PyTorch.
        name = (judge[2] or "")[1:].strip("'\"")
        folder = Path(name).expanduser()
        is_folder = name.startswith(("/", ".", "~")) or folder.is_dir()
        plain = name and (not is_folder or (folder / "config.json").exists())
        extras |= {"nli", "train"} if plain else {"nli"}
    extras |= {"nli", "train"} if arguments[:1] == ["train"] else set()
    only_checks = not arguments or arguments[0] == "check" or arguments[0].startswith("-")
    return BASE | extras | (set() if only_checks else {"local", "server"})


def pas2_settings() -> dict[str, str]:
    """From the environment and `.env`, read only well enough to choose extras."""
    lines = []
    with suppress(OSError):
        lines = Path(".env").read_text("utf-8-sig", errors="replace").splitlines()
    pairs = (line.strip().removeprefix("export ").partition("=") for line in lines)
    found = {name.strip(): value for name, _, value in pairs} | dict(os.environ)
    return {name: value for name, value in found.items() if name.upper().startswith("PAS2_")}


def missing(extras: Iterable[str]) -> list[str]:
    return sorted(extra for extra in extras if not _mark(extra).exists())


def _mark(extra: str) -> Path:
    """A file that exists while the extra is installed, for these dependencies and this folder."""
    inputs = [(ROOT / name).read_bytes() for name in ("pyproject.toml", "requirements.lock")]
    digest = hashlib.sha256(b"".join([*inputs, os.fsencode(ROOT)])).hexdigest()[:16]
    return VENV / f"installed-{extra}-{digest}"


def install(extras: Iterable[str]) -> None:
    if not missing(extras):
        return
    import fcntl

    VENV.mkdir(exist_ok=True)
    with (VENV / "install.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Two first commands may start at once.
        if not (wanted := missing(extras)):
            return
        if (platform.system(), platform.machine()) == ("Darwin", "x86_64"):
            print(INTEL_MAC, file=sys.stderr)
        project = f".[{','.join(wanted)}]"
        size = f"about {sum(MEGABYTES[extra] for extra in wanted):,} MB"
        print(f"Installing {project} into {VENV} ({size}). This happens once.", file=sys.stderr)
        if not (VENV / "bin" / "pip").exists():
            _must(sys.executable, "-m", "venv", str(VENV))
        locked = ["--quiet", "--constraint", "requirements.lock"]
        if not _installed_by_uv(locked, project):
            _must(*PIP, "install", "--no-compile", *locked, "--editable", project)
        if "dev" in wanted:
            # The tests' processes would all compile the same files at once. Like pip, this passes
            # over files that do not compile.
            options = ["-qq", "-j0", "-x", "/site-packages/.*/tests/"]
            subprocess.call([PYTHON, "-Wignore", "-m", "compileall", *options, VENV / "lib"])
        for extra in wanted:
            for outdated in VENV.glob(f"installed-{extra}-*"):
                outdated.unlink()
            _mark(extra).touch()


def _installed_by_uv(locked: list[str], project: str) -> bool:
    """uv takes seconds where pip takes most of a minute. It does not read pip's settings, so pip
    does the work wherever it has been given another index, or uv fails."""

    def quietly(*command: str) -> "subprocess.CompletedProcess[bytes]":
        return subprocess.run(command, cwd=ROOT, stdin=subprocess.DEVNULL, capture_output=True)

    settings = quietly(*PIP, "config", "list").stdout
    if b".index-url=" in settings or b".no-index=" in settings:
        return False
    uv = VENV / "bin" / "uv"
    if not uv.exists() and quietly(*PIP, "install", *locked, "--only-binary=uv", "uv").returncode:
        return False
    command = [str(uv), "pip", "install", "--python", PYTHON, *locked, "--editable", project]
    return quietly(*command).returncode == 0


def needs_default_local_model(arguments: list[str]) -> bool:
    """Whether it surely does. With any other option, the command works that out for itself."""
    options = {word for word in arguments if word.startswith("-")}
    return (
        arguments[:1] in (["check"], ["batch"], ["up"])
        and "--local" in options
        and options <= {"--local", "--json", "-n", "--n-paraphrases", "-o", "--output"}
    )


def install_for_command(arguments: list[str]) -> None:
    extras = extras_for(arguments, pas2_settings())
    if "local" not in missing(extras) or not needs_default_local_model(arguments):
        install(extras)
        return
    install(BASE)  # Enough to download the model and Redis while the rest is installed.
    with subprocess.Popen([PYTHON, "-P", "-m", "pas2.stack.prefetch"]) as downloads:
        try:
            install(extras)
            downloads.wait()
        finally:
            downloads.kill()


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
    # Libraries are compiled when they are first imported. With this set, that would be every time.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    if arguments[:1] == ["lint"]:
        install(EVERYTHING)
        _must(PYTHON, "-m", "ruff", "check", ".")
        _must(PYTHON, "-m", "ruff", "format", "--check", ".")
        _must(PYTHON, "-m", "mypy")
        _must(str(VENV / "bin" / "lint-imports"))
    elif arguments[:1] == ["test"]:
        with ThreadPoolExecutor() as beside:
            browser = beside.submit(system_browser)
            install(EVERYTHING)
        if not any(VENV.glob("lib/*/site-packages/torch")):  # For the test of `pas2 train`.
            _must(*PIP, "install", "--quiet", TORCH)
        if not browser.result():
            _must(PYTHON, "-m", "playwright", "install", "chromium")
        os.chdir(ROOT)
        # The tests mostly wait on other processes, so they run six at a time even on two cores.
        # Files start in their folders' order, which leaves the quick unit tests to fill the end.
        parallel = ["-n", "6", "--dist", "loadfile", "--no-loadscope-reorder"]
        os.execv(PYTHON, [PYTHON, "-m", "pytest", *parallel, *arguments[1:]])
    elif arguments[:1] == ["benchmark"] and arguments[1:]:
        install(EVERYTHING)
        os.chdir(ROOT)
        os.execv(PYTHON, [PYTHON, "-m", f"benchmarks.{arguments[1]}", *arguments[2:]])
    else:
        install_for_command(arguments)
        os.execv(PYTHON, [PYTHON, "-P", "-m", "pas2", *arguments])


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
