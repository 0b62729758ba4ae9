"""How checks share one model. tests/integration/test_nli_model.py has the real one."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from pas2_core.detection.scorers.encoder.model import Odds
from pas2_core.detection.scorers.encoder.sharing import SharedModel
from pas2_core.detection.scorers.encoder.windows import Window
from pas2_core.detection.ticket import Stopped, Ticket

SUPPORTED = [Odds(1, 0, 0, 0, 0)]


class TwoLayers:
    """Notes each layer that it runs, and pauses before it, as a model does."""

    def __init__(self, during=lambda: None):
        self.during, self.layers = during, ""

    def read(self, window, pause):
        for _ in range(2):
            pause()
            self.layers += window.evidence
            self.during()
        return SUPPORTED


def test_an_urgent_check_overtakes_between_layers_and_the_rest_finish_one_by_one():
    running, release, waiting = threading.Event(), threading.Event(), threading.Semaphore(0)

    def during():
        running.set()
        assert release.wait(30)

    model = TwoLayers(during)
    shared = SharedModel(model)

    def check(name, urgent):
        with shared.in_line(Ticket(urgent)) as read:
            waiting.release()
            return [read(Window(name, [("", claim)])) for claim in "xy"]

    with ThreadPoolExecutor(3) as pool:
        done = []
        for name, urgent in (("a", False), ("b", False), ("u", True)):
            done.append(pool.submit(check, name, urgent))
            assert waiting.acquire(timeout=30)
            assert running.wait(30)
        release.set()
    assert [future.result() for future in done] == [[SUPPORTED] * 2] * 3
    assert model.layers == "auuuuaaabbbb"


def test_a_window_is_read_once():
    model = TwoLayers()
    with SharedModel(model).in_line(Ticket()) as read:
        assert read(Window("a", [])) == read(Window("a", [])) == SUPPORTED
    assert model.layers == "aa"


def test_a_check_that_waits_for_the_model_can_be_cancelled_and_holds_up_nobody():
    shared, asked = SharedModel(TwoLayers()), []

    def cancelled_later():
        asked.append(True)
        if len(asked) > 1:
            raise InterruptedError

    with (
        shared.in_line(Ticket()),
        pytest.raises(Stopped),
        shared.in_line(Ticket(False, cancelled_later)) as read,
    ):
        read(Window("a", []))
    with shared.in_line(Ticket(urgent=False)) as read:
        assert read(Window("a", [])) == SUPPORTED
