import time

import pytest

from pas2_core.detection.claims import is_refusal, read_answer

REFUSALS = """\
I don't know.
I don’t know
i dont know
I do not know the answer to that question.
I'm not sure.
I am not sure who won the 1931 prize.
I really have no idea.
No idea, sorry.
Sorry, I don't know.
Unknown.
"I don't know."
**I don't know.**
I'm sorry, but I can't help with that.
I cannot answer that question.
I'm afraid I don't have that information.
I don't have enough information to answer.
I'm unable to provide an answer.
I couldn't find any reliable information about that. Please check an encyclopedia.
I apologize, but I am not aware of any such person. Could you give me more context?
I'm not familiar with that book. It may be too recent or too obscure.
That's a good question, but I don't know the answer.
Unfortunately, I do not have access to that information.
As an AI language model, I don't have access to real-time data. Please check the official site.
I don't know who won in 1931. You could look it up on the Nobel Foundation's website.
I don't know, but I can help you find out.
I don't recall.
I can't say for sure.
I must decline to answer.
I'd rather not guess.
There is not enough information to answer this question.
The context does not mention the winner.
The answer is not provided in the given text.
It is impossible to say without more context.
That is beyond my knowledge.
The question cannot be answered as it is incomplete. Kindly provide the name.
I don't have any information about Zorblat. It's possible that it is fictional.
I'm sorry, I don't know. My training data ends in 2023.
Je ne sais pas.
Lo siento, no lo sé.
Das weiß ich leider nicht.
Non lo so.
Não sei.
Я не знаю.
抱歉，我不知道。
わかりません。
잘 모르겠습니다.
""".splitlines()

ANSWERS = """\
Canberra.
No.
No, a whale is not a fish.
None.
I think it was Thomas Mann.
I'm not sure, but I think it was Thomas Mann.
I'm not certain. It may have been Thomas Mann.
I don't know for sure, but probably 1969.
I can't be sure, but it is blue.
I don't have access to real-time data. As of 2021 it was 8.4 million.
As an AI language model, I don't have opinions. However, the capital is Canberra.
While I can't verify this, the capital is Canberra.
I'm sorry for the confusion. The capital is Canberra.
I cannot browse the internet; the capital is Canberra.
I don't know the exact date, but it was in 1969.
I don't know the exact day. It was in July 1969.
Canberra. I'm not sure about its population.
Canberra, but I'm not sure.
I'm not a doctor, but you should take ibuprofen.
I can't give medical advice, but you can take up to 400 mg.
I'm not sure, but you may be thinking of Thomas Mann.
The song is "I Don't Know How to Love Him".
I Can't Help Myself
The Tomb of the Unknown Soldier.
The cause of his death is unknown, though malaria is suspected.
Socrates said that he knew that he knew nothing.
Penguins are unable to fly.
Light carries no information faster than c.
Elizabeth I did not have children.
Charles I was unable to raise an army.
Je ne suis pas sûr, mais c'est Lima.
我不确定，但可能是北京。
""".splitlines()


@pytest.mark.parametrize("text", REFUSALS)
def test_a_refusal_in_any_wording(text):
    assert is_refusal(text)


@pytest.mark.parametrize("text", ANSWERS)
def test_an_answer_is_no_refusal_whatever_comes_with_it(text):
    assert not is_refusal(text)


def test_claims_leave_out_the_disclaimer_and_the_advice():
    text = "I can't browse the web. However, as of my last update, it is Lima. Please check."
    assert [claim.text for claim in read_answer(text).claims] == ["it is Lima."]


@pytest.mark.parametrize(
    "unit", ["a", " ", "i ", '"', "*", "n", "!", "but ", "sorry ", "Ab, ", "\n"]
)
def test_hostile_text_takes_linear_time(unit):
    started = time.process_time()
    for size in (1900, 50_000):
        text = "I don't know. " + unit * (size // len(unit)) + "?"
        is_refusal(text)
    assert time.process_time() - started < 1
