"""What is computed and not learned, seen through `facts`, which adds no reading of its own."""

import json

import pytest

PLANS = "| Plan | Price | Seats |\n|---|---|---|\n| Moss | $18 | 5 |\n| Fern | $46 | 20 |"
CREW = json.dumps([{"name": "Ila Brun", "desk": "north"}, {"name": "Tor Maas", "desk": "south"}])
TICKETS = json.dumps({"7301": {"state": "open"}, "7302": {"state": "solved"}})
WIND = "Forecast, Kell Head\nday,wind_kmh\nMon,14\nTue,37"

#: The evidence, a right answer, and a wrong one.
PAIRS = {
    "row": (PLANS, "Fern costs $46.", "Fern costs $18."),
    "record": (CREW, "Tor Maas has the south desk.", "Tor Maas has the north desk."),
    "key": (TICKETS, "Ticket 7302 is solved.", "Ticket 7302 is open."),
    "csv under a title": (WIND, "The wind on Tue is 37 km/h.", "The wind on Tue is 14 km/h."),
    "cents": ('{"fee_cents": 1275}', "The fee is $12.75.", "The fee is $1,275."),
    "iso time": ('{"at": "2027-02-08T16:45:00"}', "It is at 4:45 pm.", "It is at 4:45 am."),
    "time zone": (
        "Sales end at 18:00 CET.",
        "Sales end at 6 p.m. CET.",
        "Sales end at 6 p.m. EST.",
    ),
    "german": (
        "Der Preis ist 2.480,75 €.",
        "Der Preis ist 2480,75 €.",
        "Der Preis ist 2.840,75 €.",
    ),
    "lakh": ("The prize is ₹4 lakh.", "The prize is ₹400,000.", "The prize is ₹4 crore."),
    "identifier": ("Use code QX-7719.", "Use code `QX-7719`.", "Use code QX-7791."),
    "leading zero": ("Your PIN is 00583.", "Your PIN is 00583.", "Your PIN is 0583."),
    "quotation": (
        'She wrote: "We may open a second shop."',
        "She wrote: “We may open a second shop.”",
        'She wrote: "We will open a second shop."',
    ),
    "sum": (
        "The tent costs $137. The mat costs $29.",
        "Tent and mat cost $166.",
        "Tent and mat cost $176.",
    ),
    "difference": (
        "The hall has 410 seats, and 263 are sold.",
        "147 seats are left.",
        "157 seats are left.",
    ),
    "percentage": ("The fee rose from $60 to $69.", "The fee rose by 15%.", "The fee rose by 19%."),
    "conversion": ("The mast is 30 m tall.", "The mast is 98 ft tall.", "The mast is 120 ft tall."),
    "figure about something else": (
        "Delivery takes 4 days. Returns are accepted for 21 days.",
        "Delivery takes 4 days.",
        "Delivery takes 21 days.",
    ),
    "year of something else": (
        "Orme Mill was built in 1851 and lost its wheel in 1907.",
        "Orme Mill was built in 1851.",
        "Orme Mill was built in 1907.",
    ),
    "no doubling by chance": (
        "Passes last 9 months.",
        "Passes last 9 months.",
        "Passes last 18 months.",
    ),
    "limit": (
        "Orders over $40 ship free.",
        "Orders over $40 ship free.",
        "Orders under $40 ship free.",
    ),
    "inside a courtesy": (
        "Tell us no later than 10 days before.",
        "Let us know no later than 10 days before.",
        "Let us know no later than 15 days before.",
    ),
    "pdf text": (
        "The ﬁlter is re-\nplaced every 4 weeks.",
        "The filter is replaced every 4 weeks.",
        "The filter is replaced every 6 weeks.",
    ),
}


@pytest.mark.parametrize("kind", PAIRS)
def test_the_right_value_passes_and_the_wrong_one_is_flagged(ground, kind):
    context, *answers = PAIRS[kind]
    verdicts = [ground("Tell me.", answer, context=context).verdict for answer in answers]
    assert verdicts == ["consistent", "hallucination"]


def test_a_claim_with_no_fault_passes_with_a_score_for_how_little_was_matched(ground):
    close, far = (
        ground("Tell me.", answer, context="The pool is heated all winter.")
        for answer in ("The pool is heated.", "The pool has towels, loungers and a slide.")
    )
    assert close.hallucination_score < far.hallucination_score < 0.5
    assert "Meaning was not read" in far.summary
    assert "supports" not in far.summary
