import json
import logging
import os
import random

from django.conf import settings
from django.http import HttpRequest, JsonResponse
from django.urls import path
from django.views.decorators.http import require_POST
from mistralai.client import Mistral

import pas2

from .models import Exchange

MODEL = "mistral-large-latest"

log = logging.getLogger(__name__)
checker = pas2.Client()  # One for the process, whatever the server's forks and threads.
mistral = Mistral(os.environ["MISTRAL_API_KEY"], server_url=os.getenv("PAS2_MISTRAL_BASE_URL"))


@require_POST
def chat(request: HttpRequest) -> JsonResponse:
    try:
        question = str(json.loads(request.body)["text"])
    except (ValueError, LookupError, TypeError):
        return JsonResponse({"error": 'Send {"text": "your question"}.'}, status=400)
    reply = mistral.chat.complete(model=MODEL, messages=[{"role": "user", "content": question}])
    exchange = Exchange.objects.create(question=question, answer=reply.choices[0].message.content)
    if random.random() < settings.CHECKED_SHARE:
        _have_checked(exchange)
    return JsonResponse({"answer": exchange.answer})


def _have_checked(exchange: Exchange) -> None:
    try:
        checker.submit(
            exchange.question,
            response=exchange.answer,
            response_model=MODEL,
            lane="bulk",
            metadata={"exchange": exchange.pk},
        )
    except pas2.PAS2Error as error:  # The user still gets the answer.
        log.warning("Exchange %s goes unchecked: %s", exchange.pk, error)


urlpatterns = [path("chat", chat)]
