"""A chatbot that answers at once, and has its answer checked in the background.

    pip install fastapi uvicorn mistralai
    uvicorn --app-dir examples fastapi_app:app --port 8001

It needs MISTRAL_API_KEY for its own answers, and `pas2 up` or PAS2_REDIS_URL for the checks.
"""

import logging
import os

from fastapi import FastAPI, HTTPException
from mistralai.client import Mistral
from pydantic import BaseModel

import pas2

MODEL = "mistral-large-latest"
SYSTEM_PROMPT = "You are a helpful assistant. Answer in one sentence."

log = logging.getLogger(__name__)
app = FastAPI()
checker = pas2.AsyncClient()
mistral = Mistral(os.environ["MISTRAL_API_KEY"], server_url=os.getenv("PAS2_MISTRAL_BASE_URL"))


class Question(BaseModel):
    text: str


@app.post("/chat")
async def chat(question: Question) -> dict[str, str | None]:
    reply = await mistral.chat.complete_async(
        model=MODEL,
        messages=[
            {"role": "system", "content": SYSTEM_PROMPT},
            {"role": "user", "content": question.text},
        ],
    )
    answer = reply.choices[0].message.content
    try:
        job = await checker.submit(
            question.text, response=answer, response_model=MODEL, system_prompt=SYSTEM_PROMPT
        )
    except pas2.PAS2Error as error:  # The user still gets the answer.
        log.warning("An answer goes unchecked: %s", error)
        return {"answer": answer, "check": None}
    return {"answer": answer, "check": f"/checks/{job.id}"}


@app.get("/checks/{job_id}")
async def verdict(job_id: str) -> dict[str, str | None]:
    """The page asks for this once it has shown the answer, and asks again while it is null."""
    try:
        result = await (await checker.job(job_id)).result(timeout=20)
    except TimeoutError:
        return {"verdict": None, "summary": None}
    except (pas2.JobNotFound, pas2.JobCancelled) as error:
        raise HTTPException(404) from error
    except pas2.Unavailable as error:
        raise HTTPException(503) from error
    return {"verdict": result.verdict, "summary": result.summary}
