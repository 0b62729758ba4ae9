"""How the scripts in lua/ are put together, and how their errors are told apart."""

import logging
import re

import pytest

from pas2 import Unavailable
from pas2_core.jobs.connection import link as links
from pas2_core.jobs.scripts import FOLDER, ScriptError, load_script

FILES = sorted(FOLDER.glob("*.lua"))


@pytest.mark.parametrize("name", [file.stem for file in FILES if not file.stem.startswith("_")])
def test_a_script_compiles_and_declares_its_keys(redis, name):
    script = load_script(name)

    assert redis.script_load(script.source) == script.digest
    used = set(re.findall(r"(?<![\w.])key\.(\w+)", re.sub("--.*", "", script.source)))
    assert used == set(re.findall(r"(\w+) = KEYS\[", script.source))


def test_no_script_reads_by_position():
    assert not [f.name for f in FILES if re.search(r"(KEYS|ARGV|job)\[\d", f.read_text())]


def test_a_fault_in_a_script_is_no_outage(link, redis):
    redis.set("pas2:job:a", "not a hash")

    with pytest.raises(ScriptError, match=r"report\.lua.*WRONGTYPE"):
        links.patiently(lambda: link.run("report", "judging", id="a"))


def test_a_script_runs_after_redis_has_forgotten_it(link, redis):
    link.run("adopt")
    redis.script_flush()

    assert link.run("adopt") == 0


def test_a_long_wait_for_redis_is_logged_once(monkeypatch, caplog):
    monkeypatch.setattr(links, "_LONG_WAIT", 0.01)
    outage = [Unavailable("Redis is away.")] * 4

    def action():
        if outage:
            raise outage.pop()
        return "done"

    with caplog.at_level(logging.WARNING):
        assert links.patiently(action) == "done"
    assert caplog.text.count("Still waiting for Redis") == 1
