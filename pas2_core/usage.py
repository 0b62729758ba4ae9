"""What calls to a model have used. Results and errors both carry it."""

from typing import Any

from pydantic import BaseModel, computed_field


class Usage(BaseModel):
    """Calls that a model answered, their tokens, and their cost in US dollars. Null is unknown."""

    calls: int = 0
    input_tokens: int | None = 0
    output_tokens: int | None = 0
    cost: float | None = 0.0

    @computed_field  # type: ignore[prop-decorator]
    @property
    def tokens(self) -> int | None:
        if self.input_tokens is None or self.output_tokens is None:
            return None
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        def add(a: Any, b: Any) -> Any:
            return None if a is None or b is None else a + b

        return Usage(
            calls=self.calls + other.calls,
            input_tokens=add(self.input_tokens, other.input_tokens),
            output_tokens=add(self.output_tokens, other.output_tokens),
            cost=add(self.cost, other.cost),
        )
