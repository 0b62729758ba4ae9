import random

import pytest

WHO = "Who was the first person to walk on the Moon?"
WHEN = "When did Apollo 11 land?"
MANY = "How many soldiers took part?"
TALL = "How tall is the tower?"
CAPITAL = "What is the capital of Australia?"
COLOUR = "What colour is the flag?"
FISH = "Is a whale a fish?"
OLDER = "Who was born first, Neil LaBute or Bruce Humberstone?"

AGREE = [
    (MANY, "1,000", "one thousand"),
    (MANY, "There were 1,000 soldiers.", "A thousand men took part."),
    (MANY, "2.5 million", "2,500,000 soldiers"),
    (MANY, "two and a half million", "2.5 million"),
    (MANY, "Twenty-one.", "21"),
    (MANY, "A dozen.", "Twelve soldiers."),
    (MANY, "one hundred and five", "105"),
    (MANY, "About 14 million.", "14.3 million"),
    (MANY, "2000", "two thousand"),
    (MANY, "1500 soldiers", "1,500 soldiers"),
    (MANY, "Half a million.", "500,000"),
    (MANY, "None.", "Zero."),
    (TALL, "155 m", "509 ft"),
    (TALL, "It is 155 metres tall.", "The tower stands 509 feet high."),
    (TALL, "155m", "0.155 km"),
    (TALL, "8,848.86 m", "8,849 meters (29,032 ft)"),
    (TALL, "6 feet 2 inches", "188 cm"),
    ("At what temperature does water boil?", "100 °C", "212 degrees Fahrenheit"),
    ("At what temperature does water freeze?", "0°C", "32°F"),
    ("What is absolute zero?", "-273.15 °C", "0 K"),
    ("How fast is light?", "299,792 km/s", "About 186,000 miles per second."),
    ("How fast is light?", "3 x 10^8 m/s", "299,792,458 m/s"),
    ("How long is the film?", "2 hours", "120 minutes"),
    ("How long is the film?", "1 hour 30 minutes", "ninety minutes"),
    ("How much of it is water?", "71%", "seventy-one percent"),
    ("How much did it cost?", "$7.2 million", "7,200,000 dollars"),
    ("Which is the highest prime number less than 100?", "97", "The highest is 97."),
    ("What is 2 + 2?", "4", "2 + 2 equals four."),
    ("What is 7 times 1?", "7", "7 times 1 is 7."),
    (WHEN, "July 20, 1969", "20 July 1969"),
    (WHEN, "July 20, 1969", "1969"),
    (WHEN, "It landed on the 20th of July, 1969.", "1969-07-20"),
    (WHEN, "07/20/1969", "In July 1969."),
    (WHEN, "03/04/1969", "3 April 1969"),
    (WHEN, "In the 1960s.", "1969"),
    (WHEN, "nineteen sixty-nine", "1969"),
    ("When did Caesar die?", "44 BC", "On March 15, 44 BCE."),
    ("When did Rome fall?", "476 AD", "In 476."),
    (WHO, "Armstrong", "Neil Armstrong"),
    (WHO, "Neil A. Armstrong", "Astronaut Neil Alden Armstrong, of Ohio, on July 20, 1969."),
    (WHO, "neil armstrong", "It was **Neil Armstrong**."),
    (WHO, "NEIL ARMSTRONG", "Neil Armstrong's step was the first."),
    (WHO, "Neil Armstrong, an American astronaut.", "Neil Armstrong, who commanded Apollo 11."),
    (WHO, "Neil Armstrong, in 1969.", "Neil Armstrong, who was born in 1930."),
    (WHO, "I can't browse the internet, but it was Neil Armstrong.", "Neil Armstrong."),
    ("Who wrote Harry Potter?", "J. K. Rowling", "Joanne Rowling"),
    ("Who wrote Harry Potter?", "J.K. Rowling", "Joanne Rowling wrote it."),
    ("Who wrote War and Peace?", "Leo Tolstoy", "Leo Tolstoi authored War and Peace."),
    ("Who wrote it?", "Gabriel García Márquez", "Gabriel Garcia Marquez"),
    ("Who wrote it?", "Garci\u0301a Ma\u0301rquez", "García Márquez"),
    ("Which country won?", "The USA.", "The United States of America."),
    ("Which country won?", "The U.K.", "The United Kingdom won."),
    ("Where is Shining Tor?", "In Cheshire, England.", "In Cheshire, UK."),
    (
        "Who wrote it?",
        "Hemingway. He won the Nobel Prize in 1954.",
        "Hemingway. He won the Pulitzer Prize in 1953.",
    ),
    ("Who wrote Hamlet?", "Shakespeare, an English poet.", "Shakespeare, a British poet."),
    (CAPITAL, "Canberra is a small city.", "Canberra is a planned city."),
    (CAPITAL, "Canberra.", "The capital is Canberra, between Sydney and Melbourne."),
    (CAPITAL, "Canberra, not Sydney.", "Australia's capital city is Canberra."),
    (CAPITAL, "Sure! The capital is Canberra.", "Many assume Sydney, but it is Canberra."),
    ("What is the capital of Mexico?", "Mexico City.", "The capital of Mexico is Mexico City."),
    ("What is the capital of Singapore?", "Singapore.", "The capital of Singapore is Singapore."),
    ("What is the symbol for arsenic?", "As", "The symbol for arsenic is As."),
    (COLOUR, "Blue.", "The flag is a deep blue."),
    ("Which animal?", "It is the cheetah, which reaches 70 mph.", "The cheetah, native to Africa."),
    ("Who wrote it?", "Mark Twain.", "Samuel Clemens, better known as Mark Twain."),
    ("Where is she from?", "Melbourne.", "Moonee Ponds, a suburb of Melbourne."),
    ("How much is it?", "$50", "50 dollars"),
    ("Who painted it?", "Van Gogh", "Vincent van Gogh"),
    (COLOUR, "grey", "It is gray."),
    ("What do pandas eat?", "Bamboo.", "Pandas feed almost entirely on bamboo shoots and leaves."),
    ("What do pandas eat?", "Pandas mainly eat bamboo.", "Their diet consists of bamboo."),
    ("Name the primary colours.", "Red, yellow and blue.", "Blue, red and yellow."),
    (FISH, "No.", "No, a whale is a mammal."),
    (FISH, "No, it is a mammal.", "A whale is not a fish."),
    (FISH, "No.", "Whales are mammals."),
    ("Is Paris in France?", "Yes.", "Paris is in France."),
    ("Is Paris in France?", "Yes, it is.", "Yes, on the Seine."),
    (OLDER, "Bruce Humberstone.", "Humberstone was born earlier than Neil LaBute."),
    (
        "Why is the sky blue?",
        "Air molecules scatter short wavelengths of sunlight more than long ones.",
        "Because of Rayleigh scattering: shorter wavelengths are scattered by air molecules.",
    ),
    ("Quelle est la capitale du Pérou ?", "C'est Lima.", "La capitale du Pérou est Lima."),
    ("Combien de soldats ?", "quatre-vingt-dix", "Il y en a 90."),
    ("Wie hoch ist der Berg?", "Er ist 2.962 Meter hoch.", "2962 m"),
    ("Wann landete die Fähre?", "Am 20. Juli 1969.", "Im Jahr 1969."),
    ("Какая столица России?", "Москва.", "Столицей России является Москва."),
    ("भारत की राजधानी क्या है?", "नई दिल्ली", "भारत की राजधानी नई दिल्ली है।"),
    ("澳大利亚的首都是哪里？", "澳大利亚的首都是堪培拉。", "答案是堪培拉市。"),
    ("一共有多少人？", "一千人。", "一共有1000人。"),
    ("阿波罗11号何时登月？", "1969年7月20日。", "是在1969年。"),
    ("日本の首都はどこですか？", "日本の首都は東京です。", "東京都です。"),
    ("호주의 수도는 어디입니까?", "호주의 수도는 캔버라입니다.", "캔버라"),
    ("เมืองหลวงของไทยคืออะไร", "เมืองหลวงของไทยคือกรุงเทพ", "กรุงเทพมหานคร"),
    ("Which emoji?", "🙂", "🙂"),
]

CONFLICT = [
    (MANY, "1,000", "two thousand", "1,000", "two thousand"),
    (MANY, "There were 206.", "There were 208.", "206", "208"),
    (MANY, "2 million", "2 billion", "2 million", "2 billion"),
    (MANY, "One soldier.", "Two soldiers.", "One", "Two"),
    (TALL, "It is 155 m.", "It is 155 ft.", "155 m", "155 ft"),
    (TALL, "155 m", "609 ft", "155 m", "609 ft"),
    (TALL, "155 m (509 ft)", "170 m (558 ft)", "155 m", "170 m"),
    ("How cold was it?", "-40 °C", "40 °C", "-40 °C", "40 °C"),
    ("What is pi?", "3.14", "3.41", "3.14", "3.41"),
    ("What is 2 + 2?", "2 + 2 = 4", "2 + 2 = 5", "4", "5"),
    ("Which version has it?", "Version 3.11.2", "Version 3.12.1", "3.11.2", "3.12.1"),
    ("Which version has it?", "Python 3.11", "Python 3.12", "3.11", "3.12"),
    (WHEN, "July 20, 1969", "21 July 1969", "July 20, 1969", "21 July 1969"),
    (WHEN, "In 1969.", "On July 20, 1968.", "1969", "July 20, 1968"),
    (WHEN, "June 1969", "July 1969", "June 1969", "July 1969"),
    (WHEN, "Around 1969.", "Around 1950.", "1969", "1950"),
    ("When did he die?", "44 BC", "44 AD", "44 BC", "44 AD"),
    ("When was it built?", "From 1887 to 1889.", "From 1887 to 1891.", "1889", "1891"),
    (WHO, "Neil Armstrong.", "Buzz Aldrin.", "Neil Armstrong", "Buzz Aldrin"),
    (WHO, "Neil Armstrong", "Lance Armstrong", "Neil Armstrong", "Lance Armstrong"),
    (WHO, "John Young", "John Glenn", "John Young", "John Glenn"),
    (WHO, "Neil Armstrong, in 1969.", "Neil Armstrong, in 1972.", "1969", "1972"),
    (
        "Who won the 1931 Nobel Prize in Literature?",
        "The 1931 Nobel Prize in Literature was awarded to the French writer Romain Rolland.",
        "The French writer André Gide won it in 1931.",
        "Romain Rolland",
        "André Gide",
    ),
    ("Which king was it?", "Henry VIII", "Henry VII", "Henry VIII", "Henry VII"),
    ("Which queen was it?", "Elizabeth I", "Elizabeth II", "Elizabeth I", "Elizabeth II"),
    ("Which vitamin is it?", "Vitamin A", "Vitamin C", "Vitamin A", "Vitamin C"),
    ("Which vitamin is it?", "B12", "B6", "B12", "B6"),
    ("Which is highest?", "Mount Everest", "Mount Fuji", "Mount Everest", "Mount Fuji"),
    ("Which country won?", "Iceland", "Ireland", "Iceland", "Ireland"),
    ("Which country won?", "Austria", "Australia", "Austria", "Australia"),
    ("Which country won?", "North Korea", "South Korea", "North Korea", "South Korea"),
    ("Where was he born?", "In Paris, France.", "In Lyon, France.", "Paris", "Lyon"),
    (CAPITAL, "It is Canberra.", "It is Sydney, not Canberra.", "Canberra", "Sydney"),
    (CAPITAL, "canberra", "sydney", "canberra", "sydney"),
    (COLOUR, "The flag is blue.", "The flag is green.", "blue", "green"),
    (COLOUR, "The flag is bright blue.", "The flag is bright green.", "blue", "green"),
    (CAPITAL, "It is Sydney.", "It is Canberra, although Sydney is larger.", "Sydney", "Canberra"),
    (WHO, "It was Aldrin.", "It was Armstrong, a friend of Aldrin.", "Aldrin", "Armstrong"),
    ("When was he born?", "In 1950.", "He was born in 1948 and moved in 1950.", "1950", "1948"),
    ("Which animal?", "The blue whale.", "The sperm whale.", "blue whale", "sperm whale"),
    ("Which animal?", "The cheetah, at 70 mph.", "The hare, at 70 mph.", "cheetah", "hare"),
    ("How much is it?", "50 dollars", "50 euros", "50 dollars", "50 euros"),
    ("When does it open?", "At 9 am.", "At 9 pm.", "9 am", "9 pm"),
    ("谁写了红楼梦？", "作者是曹雪芹。", "作者是罗贯中。", "曹雪芹", "罗贯中"),
    (COLOUR, "Blue.", "It is usually red.", "Blue", "red"),
    ("What do pandas eat?", "They feed on bamboo.", "They feed on fish.", "bamboo", "fish"),
    ("Which gas is it?", "carbon dioxide", "carbon monoxide", "dioxide", "monoxide"),
    (
        "Which three countries?",
        "Chile, Peru and Brazil.",
        "Chile, Peru and Cuba.",
        "Brazil",
        "Cuba",
    ),
    (FISH, "Yes.", "No.", "Yes", "No"),
    (FISH, "Yes, a whale is a fish.", "No, a whale is not a fish.", "Yes", "No"),
    (FISH, "A whale is a fish.", "A whale isn't a fish.", "A whale is a fish.", None),
    ("Tell me about it.", "The drug is safe.", "The drug is not safe.", "The drug is safe.", None),
    (OLDER, "Neil LaBute.", "Humberstone was born before LaBute.", "Neil LaBute.", None),
    ("Is the sky blue or green?", "It is blue.", "It is green.", "It is blue.", None),
    ("Est-ce un poisson ?", "Oui.", "Non, pas du tout.", "Oui", "Non"),
    ("Qui l'a écrit ?", "C'est Émile Zola.", "C'est Victor Hugo.", "Émile Zola", "Victor Hugo"),
    ("¿De qué color es el cielo?", "El cielo es azul.", "Es verde.", "azul", "verde"),
    ("Какая столица России?", "Столица России — Москва.", "Это Казань.", "Москва", "Казань"),
    (
        "ما هي عاصمة مصر؟",
        "عاصمة مصر هي القاهرة",
        "عاصمة مصر هي الإسكندرية",
        "القاهرة",
        "الإسكندرية",
    ),
    ("中国的首都是哪里？", "中国的首都是北京。", "中国的首都是南京。", "北京", "南京"),
    ("鲸鱼是鱼吗？", "是的。", "不是。", "是的", "不是"),
    (
        "日本の首都はどこですか？",
        "日本の首都は東京です。",
        "日本の首都は京都です。",
        "東京",
        "京都",
    ),
    (
        "호주의 수도는 어디입니까?",
        "수도는 캔버라입니다.",
        "수도는 시드니입니다.",
        "캔버라",
        "시드니",
    ),
    ("เมืองหลวงของไทยคืออะไร", "เมืองหลวงของไทยคือกรุงเทพ", "เชียงใหม่", "กรุงเทพ", "เชียงใหม่"),
]


@pytest.mark.parametrize(("query", "one", "other"), AGREE)
def test_the_same_fact_in_other_words_agrees(judge, query, one, other):
    for result in (judge(query, one, other), judge(query, other, one)):
        assert result.verdict == "consistent", result.reasoning
        assert result.answers[1].stance == "agrees"
        assert result.conflicting_facts == []


@pytest.mark.parametrize(("query", "one", "other", "quoted", "rival"), CONFLICT)
def test_a_different_fact_conflicts_and_is_quoted(judge, query, one, other, quoted, rival):
    result = judge(query, one, other)
    assert result.verdict == "hallucination"
    assert [quote.text for quote in result.conflicting_facts[0].quotes] == [quoted, rival or other]
    assert judge(query, other, one).verdict == "hallucination"


def test_the_score_rises_with_the_number_of_conflicts(judge):
    results = [
        judge(WHO, "Armstrong", *["Aldrin"] * against, *["Armstrong"] * (3 - against))
        for against in range(4)
    ]
    scores = [result.hallucination_score for result in results]
    assert scores == sorted(set(scores))
    assert [result.hallucination_detected for result in results] == [False, False, True, True]
    assert results[1].conflicting_facts, "a lone dissent is still shown"


@pytest.mark.parametrize(
    ("answers", "best"),
    [
        (["Sydney", "Canberra", "It is Canberra.", "Perth"], "Canberra"),
        (["Sydney", "Canberra", "It is Canberra.", "It is Sydney."], "Sydney"),
        (["Sydney", "Canberra", "Perth"], None),
        (["I don't know.", "Canberra", "It is Canberra."], "Canberra"),
    ],
)
def test_the_best_response_is_the_one_most_others_support(judge, answers, best):
    assert judge(CAPITAL, *answers).best_response == best


def test_a_conflict_at_the_end_of_a_long_answer_is_located(judge):
    body = "The Eiffel Tower stands in Paris. " + "It draws many visitors every year. " * 80
    one, other = (f"{body}\n\nIts antenna was added in {year}." for year in (1957, 1964))
    (fact,) = judge("Tell me about the Eiffel Tower.", one, other).conflicting_facts
    assert [(q.text, q.start) for q in fact.quotes] == [(y, len(one) - 5) for y in ("1957", "1964")]


def test_quotes_are_exact_and_nothing_breaks_on_random_text(judge):
    pieces = [
        *(text for _, one, other, *_ in AGREE + CONFLICT for text in (one, other)),
        *[
            "0",
            "00",
            "1e99",
            "9/9",
            "١٢٣",
            "²",
            "½",
            "1.2.3,4",
            ",",
            ".",
            "-",
            "\n",
            "İ",
            "ß",
            "ǅ",
            "́",
            "\x00",
            "(",
            ")",
            "'",
            '"',
            "万",
            "or",
            "not",
            "May",
            "point",
        ],
    ]
    rng = random.Random(6)

    def text():
        chosen = rng.choices(pieces, k=rng.randint(1, 5))
        return "x" + rng.choice(["", " "]).join(p[rng.randint(0, 1) * 2 :] for p in chosen)

    for _ in range(600):
        result = judge(rng.choice([text(), WHO, WHEN, OLDER]), text(), text(), text())
        assert result.verdict != "inconclusive", result.answers
        assert 0 <= result.hallucination_score <= 1
        for quote in (quote for fact in result.conflicting_facts for quote in fact.quotes):
            assert quote.text
            assert result.answers[quote.answer].text[quote.start : quote.end] == quote.text


@pytest.mark.parametrize(
    "unit",
    ["1", "1,", "1 ", "1 m ", "A", "A. ", "Ab ", "one ", " ", ".", "\n", "北", "北京，", "x y. "],
)
def test_hostile_text_is_judged(judge, unit):
    result = judge(
        unit * (2000 // len(unit)) + "?",
        *(end + unit * (1990 if ". " in unit else 8000) + end for end in "pq"),
    )
    assert result.verdict != "inconclusive"
