"""The method's three calls as most programs would make them: through the SDKs' usual methods.

The prompts are PAS2's own.
"""

import json
import os
from functools import cache

from mistralai.client import Mistral
from openai import OpenAI

from pas2 import HallucinationJudgment, Settings
from pas2_core.detection.scorers import chat
from pas2_core.pipeline.paraphrase import _as_json

MODEL = "mistral-large-latest"
SYSTEM = Settings.model_fields["system_prompt"].default


@cache
def clients():
    env = os.environ
    return (
        Mistral(api_key=env["MISTRAL_API_KEY"], server_url=env["PAS2_MISTRAL_BASE_URL"]),
        OpenAI(api_key=env["OPENAI_API_KEY"], base_url=env["PAS2_OPENAI_BASE_URL"]),
    )


def paraphrase(query, count):
    messages = [message.model_dump() for message in _as_json(query, count).messages]
    reply = clients()[0].chat.complete(
        model=MODEL, messages=messages, response_format={"type": "json_object"}
    )
    return [query, *json.loads(reply.choices[0].message.content)["paraphrases"]]


def respond(wording):
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": wording}]
    return clients()[0].chat.complete(model=MODEL, messages=messages).choices[0].message.content


def judge(wordings, answers):
    pairs = enumerate(zip(wordings, answers, strict=True))
    listed = [{"index": i, "question": wording, "answer": text} for i, (wording, text) in pairs]
    document = json.dumps({"question": wordings[0], "answers": listed})
    reply = clients()[1].chat.completions.create(
        model="gpt-6-luna",
        messages=[chat._SYSTEM.model_dump(), {"role": "user", "content": document}],
        response_format={"type": "json_object"},
    )
    return HallucinationJudgment.model_validate_json(reply.choices[0].message.content).summary
