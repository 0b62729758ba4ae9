"""Choosing the cell for each field of a row: the user's choice, PAS2's name, or another tool's."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from pas2_core.errors import InvalidRequest

from .cells import is_conversation, is_empty
from .names import ANSWER_IS_THE_MODELS, ANSWER_NAMES, FIELDS, OTHER_NAMES, QUESTION_COLUMNS
from .paths import ABSENT, column_key, find, listing, path_keys


class AmbiguousColumns(InvalidRequest):
    """Two of other tools' names could fill one field, and only the user can say which."""


class WrongColumns(InvalidRequest):
    """A row lacks the question's column, or has two of PAS2's own names for one field."""


class Cell(NamedTuple):
    #: As it is shown to the user: a column's name, or a dotted path.
    name: str
    column: str
    value: Any
    #: Whether it was found under another tool's name, and not named by the user or by PAS2.
    guessed: bool = False


class Chooser:
    """`named` maps a field to the column that the user chose, or to "" for none."""

    def __init__(self, named: Mapping[str, str]) -> None:
        self._named = named
        taken = {column_key(column) for column in self._named.values()}
        self._own = {
            name: [column for column in columns if column not in taken]
            for name, columns in [("query", QUESTION_COLUMNS), *((n, (n,)) for n in FIELDS)]
        }
        #: Other tools' names, with their fields, by the key of each column that they may start at.
        self._others: dict[str, list[tuple[str, str]]] = {}
        for name, paths in [*OTHER_NAMES.items(), ("answer", ANSWER_NAMES)]:
            for path in paths:
                for key in path_keys(path) if path not in taken else ():
                    self._others.setdefault(key, []).append((name, path))
        #: Columns that could be the answer, and were not taken for it.
        self.possible_answers: dict[str, None] = {}

    def choose(self, values: Mapping[str, Any], cells: dict[str, Cell]) -> None:
        """Put each field's cell into `cells`, which keeps those found even if this raises."""
        by_key: dict[str, list[str]] = {}
        for column in values:
            by_key.setdefault(column_key(column), []).append(column)
        others = self._other_cells(values, by_key)
        faults = []
        for name in dict.fromkeys([*self._own, *OTHER_NAMES, *self._named]):
            path = self._named.get(name)
            keys = self._own.get(name, []) if path is None else [column_key(path)] if path else []
            found = [Cell(c, c, values[c]) for key in keys for c in by_key.get(key, ())]
            if path and not found and (cell := _cell_at(values, by_key, path)):
                found = [cell]
            if len(found) > 1:
                faults.append(WrongColumns(_choice(name, found), name))
            unfilled = not found or (name == "context" and is_empty(found[0].value))
            # DeepEval's `context` is the ground truth, which the model may never have seen.
            retrieved = [c for c in others.get(name, ()) if _is_retrieval_context(c)]
            if retrieved and path is None:
                found, unfilled = retrieved[:1], False
            if path is None and unfilled and name in others:
                found = [_only(name, others[name])]
            if found:
                cells[name] = found[0]
        if "response" not in cells and "response" not in self._named:
            self.possible_answers |= dict.fromkeys(cell.name for cell in others.get("answer", ()))
        if "query" not in cells:
            wanted = [self._named["query"]] if self._named.get("query") else QUESTION_COLUMNS
            raise WrongColumns(_no_question(wanted, values), "query")
        if faults:
            raise faults[0]

    def _other_cells(
        self, values: Mapping[str, Any], by_key: Mapping[str, list[str]]
    ) -> dict[str, list[Cell]]:
        others: dict[str, list[Cell]] = {}
        answered = any(key in by_key for key in ANSWER_IS_THE_MODELS)
        for name, path in dict.fromkeys(p for key in by_key for p in self._others.get(key, ())):
            cell = _cell_at(values, by_key, path)
            if cell and _could_fill(name, cell):
                name = "response" if name == "answer" and answered else name
                others.setdefault(name, []).append(cell._replace(guessed=True))
        # If `input.question` fills a field, ignore `input`, unless that is a list of messages.
        inner = (c for cells in others.values() for c in cells if c.name != c.column)
        holders = {c.column for c in inner if "[" not in c.name}
        chosen = {
            name: [c for c in cells if c.name != c.column or c.column not in holders]
            for name, cells in others.items()
        }
        return {name: cells for name, cells in chosen.items() if cells}


def _cell_at(values: Mapping[str, Any], by_key: Mapping[str, list[str]], path: str) -> Cell | None:
    column = next((by_key[key][0] for key in path_keys(path) if key in by_key), None)
    if column is None or (value := find({column: values[column]}, path)) is ABSENT:
        return None
    return Cell(column if column_key(column) == column_key(path) else path, column, value)


def _could_fill(name: str, cell: Cell) -> bool:
    """Other tools' names are common words, so the value must be of the right kind too."""
    value = cell.value
    if name == "query" and isinstance(value, dict | list):
        return is_conversation(value)
    if name == "response" and isinstance(value, dict) and column_key(cell.name) == "outputs":
        return is_conversation(value, name)
    if name in ("tags", "tools") and isinstance(value, str):
        return value.startswith("{" if name == "tags" else "[{")
    if name == "partial_history":
        return isinstance(value, str | dict) and bool(value)
    if name == "tools":
        return isinstance(value, list) and bool(value) and isinstance(value[0], dict)
    return name != "tags" or isinstance(value, dict)


def _is_retrieval_context(cell: Cell) -> bool:
    name = column_key(cell.name).replace("_", "")
    return name.endswith("retrievalcontext") and not is_empty(cell.value)


def _only(name: str, cells: list[Cell]) -> Cell:
    filled = [cell for cell in cells if not is_empty(cell.value)]
    if any(cell.value != filled[0].value for cell in filled):
        raise AmbiguousColumns(_choice(name, filled), name)
    return (filled or cells)[0]


def _choice(name: str, cells: list[Cell]) -> str:
    flag = "--column" if name == "query" else f"--map {name}=COLUMN"
    alike = len({column_key(cell.name) for cell in cells}) == 1
    return f"{listing(cell.name.strip() for cell in cells)} could each be the {name}. " + (
        "Rename one of them" if alike else f"Choose one with {flag}"
    )


def _no_question(wanted: list[str] | tuple[str, ...], values: Mapping[str, Any]) -> str:
    if "custom_id" in values and "response" in values:
        return (
            "the row is from OpenAI's batch output, which holds no questions. "
            "Add the `body` that its `custom_id` has in the batch's input"
        )
    return (
        f"the row has no {listing(wanted, 'or')}, only {listing(values) or 'an empty object'}. "
        "Name the question with --column"
    )
