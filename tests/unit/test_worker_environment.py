"""How a worker's allocator is tuned."""

import pytest

from pas2.stack.services import worker_env
from pas2_core.settings import Settings

HUGE_PAGES = "glibc.malloc.hugetlb=1"


def tunables(**settings):
    return worker_env(Settings(**settings))["GLIBC_TUNABLES"].split(":")


@pytest.fixture(autouse=True)
def no_tunables_of_the_machine(monkeypatch):
    monkeypatch.delenv("GLIBC_TUNABLES", raising=False)


@pytest.mark.parametrize("role", ["target_model", "paraphrase_model", "judge_model"])
def test_a_worker_with_a_local_model_asks_for_huge_pages(role):
    assert HUGE_PAGES in tunables(**{role: "local:some/model"})


def test_a_worker_that_loads_no_model_does_not():
    assert HUGE_PAGES not in tunables()
    assert HUGE_PAGES not in tunables(
        target_model="local:some/model", judge_model="facts", methods=["grounding"]
    )


def test_the_operators_tunables_come_last(monkeypatch):
    monkeypatch.setenv("GLIBC_TUNABLES", "glibc.malloc.hugetlb=0")
    assert tunables(target_model="local:some/model")[-2:] == [HUGE_PAGES, "glibc.malloc.hugetlb=0"]
