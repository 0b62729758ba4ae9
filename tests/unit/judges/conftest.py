import pytest

from pas2_core.models import CheckRequest, CheckState, Models, Paraphrased
from pas2_core.pipeline.judge import Judges
from pas2_core.settings import Settings


def no_chat(model, prompt):
    raise AssertionError("no model should be asked")


@pytest.fixture(scope="session")
def judge():
    """Judges answers that are already there: the original first, then the others."""

    def run(query, original, *others, by="facts", chat=no_chat, **settings):
        request = CheckRequest(query=query, response=original, paraphrased_responses=list(others))
        models = Models(target="a:target", paraphrase="a:target", judge=by)
        state = CheckState(request, models, Paraphrased(paraphrases=[query] * len(others)))
        return Judges(Settings.model_construct(**settings)).judge(state, chat)

    return run


@pytest.fixture(scope="session")
def ground():
    """Judges a supplied answer by grounding alone, unless `methods` says otherwise."""

    def run(query, response, by="facts", **fields):
        fields = {"query": query, "response": response, "methods": ["grounding"]} | fields
        request = CheckRequest(**{name: value for name, value in fields.items() if value})
        models = Models(target="a:target", paraphrase="a:target", judge=by)
        wordings = [request.query] * len(request.paraphrased_responses or ())
        state = CheckState(request, models, Paraphrased(paraphrases=wordings))
        return Judges(Settings.model_construct()).judge(state, no_chat)

    return run
