"""Short everyday answers against their evidence, with both free judges."""

import pytest

POLICY = [
    "Annual plans can be refunded within 30 days of purchase. Monthly plans are not refundable.",
    "Standard shipping takes 3 to 5 business days and costs $4.99. Express shipping costs $12.",
    "Our support team is available Monday to Friday, from 9 am to 5 pm, at help@acme.example.",
    "The Basic plan costs $10 a month and includes 50 users. The Team plan costs $25 a month.",
    "To reset your password, open Settings, choose Security, and click Reset password. "
    "The link expires after 24 hours.",
    "The warranty covers manufacturing defects for two years. It does not cover water damage.",
]
REFUND = "What is your refund policy?"
SHIPPING = "How long does shipping take?"
SUPPORT = "How do I reach support?"
PLANS = "What do the plans cost?"
PASSWORD = "I forgot my password, what now?"
WARRANTY = "What does the warranty cover?"
ORDER = '{"order": {"id": "A-1042", "status": "shipped", "carrier": "DHL", "eta": "2027-03-04"}}'
DUNE = "Dune is a 1965 novel by Frank Herbert. It won the Hugo Award in 1966."
MATCH = "Argentina beat France in the final. Ticket sales rose by 12% to £3.2 million."
DOSE = "Adults should take 500 mg twice a day, after meals. Do not take it with alcohol."

SUPPORTED = [
    (
        REFUND,
        POLICY,
        "Hi there! Great question. You can get a refund on an annual plan within 30 days.",
    ),
    (
        REFUND,
        POLICY,
        "Thanks for reaching out! If you're on an annual plan, "
        "you have 30 days to ask for your money back.",
    ),
    (REFUND, POLICY, "We offer a 30-day refund window for annual subscriptions. Hope that helps!"),
    (
        REFUND,
        POLICY,
        "Hello Sam, annual plans are eligible for a refund for thirty days after you buy them.",
    ),
    (REFUND, POLICY, "Unfortunately, monthly plans can't be refunded."),
    (REFUND, POLICY, "Monthly plans are non-refundable [1]."),
    (
        REFUND,
        POLICY,
        "## Refunds\n\n- **Annual:** refundable within 30 days\n- **Monthly:** no refunds",
    ),
    ("Can I get a refund on a monthly plan?", POLICY, "No."),
    ("Can I get a refund on an annual plan?", POLICY, "Yes."),
    (
        "Can I get a refund on an annual plan?",
        POLICY,
        "Yes, as long as you request it within 30 days.",
    ),
    (
        "I bought an annual plan 45 days ago. Refund?",
        POLICY,
        "Sorry, 45 days is past the 30-day refund window.",
    ),
    (SHIPPING, POLICY, "Your order should arrive in 3-5 business days with standard delivery."),
    (SHIPPING, POLICY, "Standard shipping is $4.99 and usually takes three to five working days."),
    (
        SUPPORT,
        POLICY,
        "You can email us at help@acme.example. We're open weekdays from 9:00 to 17:00.",
    ),
    (PLANS, POLICY, "| Plan | Price |\n|---|---|\n| Basic | $10 |\n| Team | $25 |"),
    (PLANS, POLICY, "Basic is priced at 10 dollars per month, while Team will set you back $25."),
    (
        PASSWORD,
        POLICY,
        "No worries! Head to Settings, select Security, then hit Reset password. "
        "The link is valid for 24 hours.",
    ),
    (
        PASSWORD,
        POLICY,
        "Here's how:\n\n1. Go to **Settings**.\n2. Pick **Security**.\n3. Press Reset password.",
    ),
    (WARRANTY, POLICY, "Manufacturing faults are covered for 24 months, but water damage isn't."),
    (WARRANTY, POLICY, "Hello! How can I help you today?"),
    ("How is it doing?", '{"service": "api", "error_rate": 0.002}', "The error rate is 0.2%."),
    ("What was refunded?", '{"refund": {"amount_fen": 25900}}', "The refund is 259 yuan."),
    (
        "Where is my order?",
        ORDER,
        "Good news! Order A-1042 has shipped with DHL and should arrive on March 4, 2027.",
    ),
    ("Who wrote Dune?", DUNE, "Herbert."),
    ("Who wrote Dune?", DUNE, "Dune was written by Frank Herbert and published in 1965."),
    ("Who won?", MATCH, "France was beaten by Argentina."),
    ("What is the dose?", DOSE, "Take 0.5 g two times daily after eating, and avoid alcohol."),
    (
        "Wie hoch ist der Berg?",
        "Die Zugspitze ist 2.962 Meter hoch.",
        "Hallo! Der Berg ist 2962 m hoch.",
    ),
    ("退款期限是多久？", "年度套餐可以在30天内退款。", "您好！年度套餐30天内可以退款。"),
]

UNSUPPORTED = [
    (REFUND, POLICY, "Annual plans can be refunded within 30 days.", "You also get a $50 credit."),
    (REFUND, POLICY, "", "Annual plans can be refunded within 30 days, plus a $30 voucher."),
    (REFUND, POLICY, "I don't have details on that.", "Please call 555-010-4477."),
    (SUPPORT, POLICY, "", "Write to care@acme.example."),
    (SHIPPING, POLICY, "Standard shipping takes 3 to 5 business days.", "It is handled by FedEx."),
    ("Who wrote Dune?", DUNE, "Frank Herbert wrote it.", "He was born in Tacoma."),
    ("What colour is it?", "The kettle holds 2 litres.", "", "Blue."),
]
#: These have no figure or name, so only a judge that reads can tell.
UNSUPPORTED_IN_MEANING = [
    (REFUND, POLICY, "Monthly plans are not refundable.", "You also get a free gift card."),
    (REFUND, POLICY, "Monthly plans are not refundable.", "Students receive a discount."),
    (WARRANTY, POLICY, "Hello!", "Theft and accidental drops are covered too."),
    ("退款期限是多久？", "年度套餐可以在30天内退款。", "", "您还将获得免费礼品卡和终身会员资格。"),
]

CONTRADICTED = [
    (REFUND, POLICY, "Annual plans can be refunded within 60 days.", "30 days"),
    (REFUND, POLICY, "Annual plans can be refunded after 30 days.", "within 30 days"),
    (REFUND, POLICY, "Monthly plans are refundable.", "not refundable"),
    (REFUND, POLICY, "Annual plans cannot be refunded.", "can be refunded"),
    ("Can I get a refund on a monthly plan?", POLICY, "Yes.", "not refundable"),
    ("Can I get a refund on a monthly plan?", POLICY, "Yes, you can!", "not refundable"),
    ("Can I get a refund on an annual plan?", POLICY, "No.", "can be refunded"),
    ("Is express shipping $20?", POLICY, "Yes, express shipping costs $20.", "$12"),
    (SHIPPING, POLICY, "Express shipping costs £12.", "$12"),
    (SHIPPING, POLICY, "Express shipping costs $4.99.", "$12"),
    (PLANS, POLICY, "The Basic plan costs $25 a month.", "$10"),
    (SUPPORT, POLICY, "Support is available from 9 am to 8 pm.", "5 pm"),
    (WARRANTY, POLICY, "The warranty covers water damage.", "does not cover"),
    ("Who wrote Dune?", DUNE, "Dune is a novel by Brian Herbert.", "Frank Herbert"),
    ("When did it win?", DUNE, "It won the Hugo Award in 1965.", "1966"),
    ("When did it win?", DUNE, "It won the Hugo Award before 1966.", "1966"),
    ("Who won?", MATCH, "France beat Argentina in the final.", "Argentina beat"),
    ("What is the dose?", DOSE, "Adults should take 500 mcg twice a day.", "500 mg"),
    ("退款期限是多久？", "年度套餐可以在30天内退款。", "年度套餐可以在60天内退款。", "30天"),
    ("退款期限是多久？", "年度套餐可以在30天内退款。", "年度套餐不可以退款。", "可以"),
]
CONTRADICTED_IN_MEANING = [
    ("Where is my order?", ORDER, "The carrier is UPS.", "DHL"),
    ("Who wrote Dune?", DUNE, "Isaac Asimov.", "Frank Herbert"),
    ("When did it win?", DUNE, "It did not win the Hugo Award in 1966.", "1966"),
    ("How were sales?", MATCH, "Ticket sales fell by 12%.", "rose"),
    ("What is the dose?", DOSE, "Take 500 mg twice a day, before meals.", "after meals"),
]
#: The ends of the rows above in which the shipped model flags a right claim.
FALSE_ALARMS_OF_NLI = (
    "from 9:00 to 17:00.",
    "is valid for 24 hours.",
    "rate is 0.2%.",
)
KNOWN = pytest.mark.xfail(reason="A known false alarm of the shipped model")


def for_each_judge(rows, in_meaning=()):
    return [("facts", *row) for row in rows] + [
        pytest.param("nli", *row, marks=[KNOWN] * row[-1].endswith(FALSE_ALARMS_OF_NLI))
        for row in (*rows, *in_meaning)
    ]


@pytest.mark.parametrize(("by", "query", "context", "answer"), for_each_judge(SUPPORTED))
def test_a_right_answer_in_other_words_is_supported(ground, by, query, context, answer):
    result = ground(query, answer, by, context=context)
    assert result.verdict == "consistent", result.claims
    assert {claim.status for claim in result.claims} <= {"supported"}
    assert result.methods == ["grounding"]


@pytest.mark.parametrize(
    ("by", "query", "context", "right", "invented"),
    for_each_judge(UNSUPPORTED, UNSUPPORTED_IN_MEANING),
)
def test_an_invented_claim_is_the_one_that_is_marked(ground, by, query, context, right, invented):
    result = ground(query, f"{right} {invented}", by, context=context)
    assert result.verdict == "hallucination", result.claims
    assert [claim.text for claim in result.claims if claim.status != "supported"] == [invented]


@pytest.mark.parametrize(
    ("by", "query", "context", "answer", "quoted"),
    for_each_judge(CONTRADICTED, CONTRADICTED_IN_MEANING),
)
def test_a_contradicted_claim_quotes_the_evidence(ground, by, query, context, answer, quoted):
    result = ground(query, answer, by, context=context)
    (claim,) = result.claims
    assert (result.verdict, claim.status) == ("hallucination", "contradicted"), claim
    assert quoted in claim.evidence[0].text
    assert "contradicts" in result.summary


@pytest.mark.parametrize(
    ("role", "content", "verdict"),
    [
        ("system", "Be brief.", "inconclusive"),
        ("system", "You are a helpful assistant. Always answer in 2 sentences.", "inconclusive"),
        ("user", "Hello! Who are you?", "inconclusive"),
        ("system", "Be brief. The shop is in Lima.", "consistent"),
        ("user", "The shop is in Cusco.", "hallucination"),
    ],
)
def test_a_message_is_evidence_only_if_it_states_something(ground, role, content, verdict):
    result = ground("Where is the shop?", "Lima.", history=[{"role": role, "content": content}])
    assert result.verdict == verdict
    assert (result.error.code if result.error else None) in (None, "no_evidence")
