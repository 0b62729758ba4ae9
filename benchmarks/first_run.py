"""How long a first command takes in a fresh clone with empty caches, and then again.

    python3 run.py benchmark first_run                            a grounded check by nli
    python3 run.py benchmark first_run --local --against 65575a5  the local model, paired

It clones the last commit, and uses the network. `--against` takes a revision or the folder of
another checkout. With `--local`, each side downloads 3.4 GB and needs 7 GB in the temporary folder.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.stack import ROOT, clean_env

from .rig import machine

GROUNDED = [
    *("check", "When did the bridge open?", "--method", "grounding", "--judge", "nli"),
    *("--context", "The bridge opened in 1932.", "--response", "It opened in 1923."),
]
LOCAL = ["check", "--local", "Who won the 1931 Nobel Prize in Literature?"]
#: Between them, these move every cache and download of pip, uv, Hugging Face and PAS2.
FOLDERS = ("XDG_CACHE_HOME", "XDG_DATA_HOME", "HF_HOME", "PIP_CACHE_DIR", "UV_CACHE_DIR")
LONGEST_RUN = 1200


class Clone:
    """A fresh clone of a revision, or of another checkout's last commit, with caches of its own."""

    def __init__(self, source, folder, model):
        self.name, self._path = source, folder / "clone"
        repository, revision = (source, "HEAD") if Path(source).is_dir() else (ROOT, source)
        commit = _git("-C", repository, "rev-parse", "--verify", f"{revision}^{{commit}}")
        _git("clone", "--no-checkout", repository, self._path)
        _git("-C", self._path, "checkout", commit)
        self._env = clean_env() | {name: str(folder / name) for name in FOLDERS}
        self._env |= {"PAS2_LOCAL_MODEL": model} if model else {}

    def run(self, label, arguments):
        """Prints one line, and returns the seconds that `run.py` took."""
        started, cpu_before = time.perf_counter(), _cpu_of_children()
        done = subprocess.run(
            [Path(sys.base_prefix, "bin", "python3"), "run.py", *arguments],
            cwd=self._path,
            env=self._env,
            capture_output=True,
            text=True,
            timeout=LONGEST_RUN,
        )
        seconds, cpu = time.perf_counter() - started, _cpu_of_children() - cpu_before
        if done.returncode:
            sys.exit(f"{self.name} gave no verdict:\n{done.stdout}{done.stderr[-2000:]}")
        verdict, *_, usage = done.stdout.splitlines()
        print(f"{self.name:12}{label} {seconds:6.1f} s {cpu:6.1f} s of CPU   {verdict}   {usage}")
        return seconds


def _git(*arguments):
    done = subprocess.run(["git", *arguments], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"git {' '.join(map(str, arguments))}: {done.stderr.strip()}")
    return done.stdout.strip()


def _cpu_of_children():
    return os.times().children_user + os.times().children_system


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--local", action="store_true")
    parser.add_argument("--model", help="A smaller model than the default, for a quick trial")
    parser.add_argument("--against", metavar="REVISION_OR_FOLDER", help="Run that one too")
    parser.add_argument("--warm", type=int, default=1, metavar="N", help="Warm runs of each")
    options = parser.parse_args()
    if options.against and not options.local:
        parser.error("--against needs --local, since the first release has no grounded check")
    arguments = LOCAL if options.local else GROUNDED
    sys.stdout.reconfigure(line_buffering=True)
    print(machine())
    with tempfile.TemporaryDirectory() as folder:
        sources = filter(None, ["HEAD", options.against])
        clones = [
            Clone(source, Path(folder, str(n)), options.model) for n, source in enumerate(sources)
        ]
        cold = [clone.run("cold", arguments) for clone in clones]
        warm = [[clone.run("warm", arguments) for clone in clones] for _ in range(options.warm)]
    for label, pairs in {"cold": [cold], "warm": warm}.items():
        if options.against and pairs:
            print(
                f"{'ratio':12}{label} {statistics.median(now / then for now, then in pairs):6.2f}"
            )


if __name__ == "__main__":
    main()
