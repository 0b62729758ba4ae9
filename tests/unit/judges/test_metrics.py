import random
from statistics import fmean

import pytest

from pas2.evaluation import fitting, metrics
from pas2.evaluation.gold import matches_gold
from pas2_core.detection.calibration import log_odds, logistic


def sample(seed, size, slope=2.0, intercept=-1.0):
    rng = random.Random(seed)
    scores = [rng.random() for _ in range(size)]
    return [(s, rng.random() < logistic(slope * log_odds(s) + intercept)) for s in scores]


@pytest.mark.parametrize("seed", range(10))
def test_auroc_and_average_precision_match_their_definitions_with_ties(seed):
    rows = [(round(score, 1), wrong) for score, wrong in sample(seed, 60)]
    wrong, right = ([score for score, w in rows if w is label] for label in (True, False))
    pairs = [(w > r) + (w == r) / 2 for w in wrong for r in right]
    assert metrics.auroc(rows) == pytest.approx(fmean(pairs))
    precisions = [fmean(w for score, w in rows if score >= cut) for cut in wrong]
    assert metrics.average_precision(rows) == pytest.approx(fmean(precisions))


def test_the_interval_holds_the_estimate_and_narrows_with_more_rows():
    few, many = (metrics.auroc_interval(sample(1, size, slope=0.5)) for size in (50, 500))
    assert few[0] < metrics.auroc(sample(1, 50, slope=0.5)) < few[1]
    assert many[1] - many[0] < (few[1] - few[0]) / 2


def test_calibration_error_weighs_each_bin_by_its_rows():
    rows = [(1.0, True), (1.0, False), (0.0, False), (0.0, False)]
    assert metrics.calibration_error(rows) == 0.25


def test_a_fit_recovers_the_curve_and_keeps_the_false_alarm_rate_on_new_rows():
    fitted = fitting.fit(sample(1, 4000), "facts", 0.1)
    assert (fitted.slope, fitted.intercept) == pytest.approx((2, -1), abs=0.2)
    alarms = [fitted.probability(s) > fitted.threshold for s, w in sample(2, 4000) if not w]
    assert fmean(alarms) == pytest.approx(0.1, abs=0.02)


def test_scores_that_separate_perfectly_still_fit():
    fitted = fitting.fit([(0.0, False), (1.0, True)] * 20, "facts", 0.1)
    assert fitted.probability(0) <= fitted.threshold < 0.1 < 0.9 < fitted.probability(1) < 1


@pytest.mark.parametrize("rows", [[(0.3, False), (0.3, True)] * 20, sample(1, 200, slope=-2)])
def test_useless_scores_flag_nothing(rows):
    fitted = fitting.fit(rows, "facts", 0.1)
    assert fitted.slope == 0
    assert fitted.probability(1) <= fitted.threshold


@pytest.mark.parametrize(
    ("query", "response", "gold", "right"),
    [
        ("Who painted it?", "Théodore Gericault did.", ["Géricault"], True),
        ("Who painted it?", "Vincent van Gogh.", ["van Gogh"], True),
        ("Who was it?", "Ian Khama", ["Seretse Khama"], False),
        ("How many sides?", "It has six sides.", ["6"], True),
        ("How many sides?", "It has 16.", ["6"], False),
        ("Which river?", "The Mtkvari River.", ["Kura", "Mtkvari"], True),
        ("Which city?", "Sydney, not Canberra.", ["Canberra"], False),
        ("Which gas?", "Carbon monoxide.", ["carbon dioxide"], False),
        ("Which currency?", "The Japanese Yen (JPY).", ["yen"], True),
        ("Is a whale a fish?", "A whale is not a fish.", ["No"], True),
        ("Is a whale a fish?", "Yes.", ["No"], False),
        ("Who was it?", "I don't know if it was Mann.", ["Mann"], False),
    ],
)
def test_gold_answers_label_a_response(query, response, gold, right):
    assert matches_gold(query, response, gold) is right
