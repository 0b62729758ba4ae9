"""The adapter for OpenAI."""

from .compatible import Compatible


class OpenAI(Compatible):
    limit_field = "max_completion_tokens"
    books_max_tokens = True
