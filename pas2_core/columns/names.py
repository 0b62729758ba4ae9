"""Which column names fill which field of a request. docs/files.md lists them for users."""

QUESTION_COLUMNS = ("query", "question", "prompt")
#: Read from columns of the same name.
FIELDS = (
    "id",
    "response",
    "context",
    "system_prompt",
    "history",
    "paraphrased_queries",
    "paraphrased_responses",
)
#: What `--map` can fill. `messages` is another name for `query`, which takes a conversation too.
MAPPABLE = ("query", "messages", *FIELDS, "response_model", "tools", "tags")

#: Where logs keep the body of a call, and where evaluation tools keep a case's variables.
_REQUESTS = ("request", "body", "request.body")
_INPUTS = ("inputs", "input", "vars", "item")
_OUTPUTS = ("outputs", "output")
_CONTEXTS = ("contexts", "retrieved_contexts", "retrieval_context", "retrieved_context")


def _inside(holders: tuple[str, ...], *names: str) -> list[str]:
    return [f"{holder}.{name}" for holder in holders for name in names]


#: Other tools' names, as column keys or dotted paths. They count only where PAS2's own is absent.
OTHER_NAMES: dict[str, tuple[str, ...]] = {
    "query": (
        *("user_input", "input", "inputs", "instruction", "input_question", "input_query"),
        *("input_input", "messages", "conversations", "conversation", "turns", "request"),
        "contents",
        *_inside(_REQUESTS, "messages", "contents", "input", *QUESTION_COLUMNS),
        *_inside(_INPUTS, *QUESTION_COLUMNS, "input", "messages"),
    ),
    "id": ("custom_id",),
    "response": (
        *("actual_output", "actualoutput", "output", "outputs", "output_output", "completion"),
        *("model_output", "model_response", "generated_answer", "predicted_answers"),
        *("sample.output_text", "inputs.response"),
        *_inside(_OUTPUTS, "output", "response", "result"),
    ),
    "context": (
        *(*_CONTEXTS, "retrievalcontext", "passages", "documents", "source_documents"),
        *("input_context", "request.context", "turns[-1].retrieval_context"),
        *_inside((*_INPUTS, *_OUTPUTS), "context", "contexts", "documents", "source_documents"),
    ),
    "system_prompt": (
        *("system", "system_message", "request.system_prompt"),
        *_inside(_REQUESTS, "system", "instructions", "systeminstruction", "system_instruction"),
        *("systeminstruction", "system_instruction", "request.config.system_instruction"),
    ),
    "history": (
        *("chat_history", "conversation_history", "input_chat_history", "request.history"),
        *_inside(_INPUTS, "chat_history", "history"),
    ),
    "response_model": tuple(_inside(_REQUESTS, "model", "modelid")),
    "partial_history": tuple(_inside(_REQUESTS, "previous_response_id", "conversation")),
    "tools": ("tools", *_inside(_REQUESTS, "tools", "toolconfig.tools")),
    "tags": ("tags",),
}

#: These often hold the right answer and not the model's.
ANSWER_NAMES = ("answer", "output_answer", *_inside(_OUTPUTS, "answer"))
#: Beside one of these they are the model's: the right answer has its own column, or the row is
#: a traced run.
ANSWER_IS_THE_MODELS = ("ground_truth", "ground_truths", "truth", "reference_outputs", "run_type")
#: The options of a multiple-choice question.
CHOICES_NAMES = ("choices", "options")
#: These may hold passages that the model never saw, so they are only suggested as the context.
PASSAGE_NAMES = ("reference_contexts", "knowledge", "passage", "evidence", "sources", "chunks")
