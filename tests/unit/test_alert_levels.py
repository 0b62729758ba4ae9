"""The alerts' setting and their arithmetic."""

from math import comb

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pas2 import Settings
from pas2_core.errors import SettingsError
from pas2_core.intervals import chance_of_at_least


@pytest.mark.parametrize(
    ("written", "levels"),
    [
        ("0.2", {"*": 0.2}),
        ("20 %", {"*": 0.2}),
        ("10%, feature=0.2, url:a=b = 5%", {"*": 0.1, "feature": 0.2, "url:a=b": 0.05}),
    ],
)
def test_levels_as_people_write_them(monkeypatch, written, levels):
    monkeypatch.setenv("PAS2_ALERT_ABOVE", written)
    assert Settings.load().alert_above == levels


@pytest.mark.parametrize("written", ["20", "0", "nan", "feature", "feature=", "0,2"])
def test_a_level_that_is_no_rate_is_refused(monkeypatch, written):
    monkeypatch.setenv("PAS2_ALERT_ABOVE", written)
    with pytest.raises(SettingsError, match="PAS2_ALERT_ABOVE: must be a rate"):
        Settings.load()


@given(st.integers(1, 200), st.integers(0, 200), st.floats(0.01, 0.99))
def test_the_tail_is_the_sum_of_its_terms(flagged, passed, rate):
    total = flagged + passed
    exact = sum(
        comb(total, k) * rate**k * (1 - rate) ** (total - k) for k in range(flagged, total + 1)
    )
    found = chance_of_at_least(flagged, total, rate)
    assert found == pytest.approx(exact, rel=1e-6, abs=1e-100) or (found == 1 and exact > 0.49)
