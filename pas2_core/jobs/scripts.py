"""Puts together the scripts in `lua/`. Every change to a job is one script, so it is atomic.

A script names what it uses, and this module turns the names into Redis's positions:

    -- include: a, b   brings in `_a.lua` and `_b.lua`, after `_base.lua`
    key.NAME           a key of keys.py, which is then declared to Redis
    args.NAME          a keyword argument of `Link.run`, or a limit of keeping.py, as text
    rest               the list of its other arguments
"""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from hashlib import sha1
from pathlib import Path
from typing import NamedTuple

from pas2_core.errors import PAS2Error

from .keeping import LIMITS
from .keys import pattern_of

FOLDER = Path(__file__).with_name("lua")

Word = str | bytes | int | float


class ScriptError(PAS2Error):
    """A script failed as it ran. That is a fault in PAS2, and waiting will not mend it."""


class Script(NamedTuple):
    source: str
    digest: str
    key_patterns: list[str]
    argument_names: list[str]

    def words(self, prefix: str, named: Mapping[str, Word], rest: Sequence[Word]) -> list[Word]:
        """What follows the script in an `EVAL` command."""
        named = {**LIMITS, **named}
        keys = [prefix + pattern.format_map(named) for pattern in self.key_patterns]
        return [len(keys), *keys, prefix, *(named[name] for name in self.argument_names), *rest]


@cache
def load_script(name: str) -> Script:
    files: dict[str, str] = {}
    for file in ("_base", name):
        _gather(file, files)
    body = "".join(files.values())
    code = re.sub(r"--.*", "", body)
    keys = sorted(set(re.findall(r"(?<![\w.])key\.(\w+)", code)))
    arguments = sorted(set(re.findall(r"(?<![\w.])args\.(\w+)", code)) - {"prefix"})
    source = (
        f"local key = {_table('KEYS', keys)}\n"
        f"local args = {_table('ARGV', ['prefix', *arguments])}\n"
        f"local rest = {{unpack(ARGV, {len(arguments) + 2})}}\n{body}"
    )
    digest = sha1(source.encode(), usedforsecurity=False).hexdigest()
    return Script(source, digest, list(map(pattern_of, keys)), arguments)


def _gather(file: str, files: dict[str, str]) -> None:
    """Add a file once, after those that it includes."""
    if file not in files:
        text = (FOLDER / f"{file}.lua").read_text()
        if includes := re.match(r"-- include: (.*)", text):
            for included in includes[1].split(", "):
                _gather(f"_{included}", files)
        files[file] = text


def _table(array: str, names: list[str]) -> str:
    return "{" + ", ".join(f"{name} = {array}[{i}]" for i, name in enumerate(names, 1)) + "}"
