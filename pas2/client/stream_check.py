"""The check of one guarded stream. It runs on a thread of its own, for either kind of client."""

import re
import time
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, NamedTuple

from pas2_core.conversation import new_conversation
from pas2_core.errors import InvalidRequest, PAS2Error
from pas2_core.jobs.connection.watcher import LOOK_EVERY
from pas2_core.jobs.store import new_id
from pas2_core.jobs.streams import StreamEnd, StreamState, add_text, stream_state
from pas2_core.models import CheckRequest

from .decisions import GuardDecision, GuardPolicy
from .intake import Submitter
from .requests import Question, build_request

if TYPE_CHECKING:
    from .blocking import Client

#: Text is sent only once it holds the start of what may be another sentence.
_MAY_END_SENTENCE = re.compile(r"[.!?…؟।][^\s\w]*\s|[。！？\n]|[\]】]\s")
#: Text that ends in white space is sent once no more has come for so many seconds.
_PAUSE = 0.1


class Chunk(NamedTuple):
    value: object


class End(NamedTuple):
    """Of the source, with what it raised if it did."""

    error: BaseException | None = None


#: Text to show, and last the decision or an error.
Output = str | GuardDecision | BaseException


class StreamCheck:
    def __init__(
        self, client: "Client", query: Question | None, fields: dict[str, Any], policy: GuardPolicy
    ) -> None:
        """Raises `InvalidRequest`."""
        self._request: Callable[[object], CheckRequest] = lambda response: build_request(
            query, fields | {"response": response}
        )
        self._blank = self._request("?")
        self._client, self._policy = client, policy
        self._submitter: Submitter = client._submitter()
        #: None says that the job has news.
        self.inbox: SimpleQueue[Chunk | End | None] = SimpleQueue()
        self._job_id = new_id()
        self._reply = new_conversation("response")
        self._chunks: list[object] = []
        self._text, self._ended = "", False
        self._last_chunk = 0.0
        self._state = StreamState(0, 0, "", None)

    def run(self, emit: Callable[[Output], object]) -> None:
        try:
            emit(self._decide(emit))
        except BaseException as error:
            self._client.guards.abandon(self._job_id, None)
            emit(error.args[0] if isinstance(error, _SourceFailed) else error)

    def _decide(self, emit: Callable[[Output], object]) -> GuardDecision:
        guards, policy = self._client.guards, self._policy
        while not (self._text.strip() or self._ended):
            self._take(None)
        try:
            first = self._blank.model_copy(update={"response": self._text})
            start = None if self._ended else (first, self._submitter, self._job_id, policy)
            if start and (seconds := guards.start_stream(*start)):
                decision = self._follow(seconds, emit)
            else:
                return self._decide_whole(emit)
        except InvalidRequest:
            raise
        except (TimeoutError, PAS2Error) as error:
            guards.abandon(self._job_id, decision := policy.from_error(error))
        else:
            guards.counted(decision)
        # What was flagged before a failure stays out, so the decision is that flag.
        if decision.allowed and self._text[: self._state.settled] != self._state.shown:
            return GuardDecision(allowed=False, reason="flagged", message=decision.message)
        if decision.allowed:  # If that is by `on_failure`, the rest passes unchecked.
            passed = self._state.settled
            while True:
                emit(self._text[passed:])
                if self._ended:
                    break
                passed = len(self._text)
                self._take(None)
        return decision.about(self._text)

    def _decide_whole(self, emit: Callable[[Output], object]) -> GuardDecision:
        while not self._ended:
            self._take(None)
        plain = all(isinstance(chunk, str) for chunk in self._chunks)
        request = self._request(self._text if plain else self._chunks)
        decision = self._client.guards.decide(request, self._submitter, self._policy)
        emit(decision.text or "" if self._text.strip() else "")
        return decision

    def _follow(self, seconds: float, emit: Callable[[Output], object]) -> GuardDecision:
        """Each piece of text must have been looked at within `seconds` of being sent."""
        client, sent, end_sent = self._client, len(self._text), False
        waiting = [(sent, time.monotonic() + seconds)]

        def in_time(action: Callable[[], Any]) -> Any:
            deadline = waiting[0][1] if waiting else time.monotonic() + seconds
            return client.offloader.start("guard", action).result(deadline - time.monotonic())

        def send() -> None:
            end = (
                StreamEnd(model=self._reply.model, outcome=self._reply.outcome)
                if self._ended
                else None
            )
            add_text(
                client.link, self._job_id, len(self._text[:sent].encode()), self._text[sent:], end
            )

        channel = client.link.key("job", self._job_id)
        with client.watcher.watch(channel, lambda _: self.inbox.put(None)):
            while not self._state.result:
                left = waiting[0][1] - time.monotonic() if waiting else LOOK_EVERY
                if left <= 0:
                    raise TimeoutError
                dangles = self._text[sent:][-1:].isspace()
                has_news = self._take(min(left, _PAUSE if dangles else LOOK_EVERY))
                # What follows a full stop shows whether the sentence is over, so it is waited for.
                is_due = (
                    time.monotonic() - self._last_chunk >= _PAUSE or not self._text[-1].isspace()
                )
                may_be_whole = is_due and _MAY_END_SENTENCE.search(self._text, max(sent - 3, 0))
                if not end_sent and (self._ended or (may_be_whole and len(self._text) > sent)):
                    limits = client.fleet.limits
                    whole = self._blank.model_copy(update={"response": self._text, "context": None})
                    whole.check_size(len(whole.query), in_time(limits).max_request_bytes)
                    in_time(send)
                    sent, end_sent = len(self._text), self._ended
                    waiting.append((sent + end_sent, time.monotonic() + seconds))
                if has_news:
                    shown = len(self._state.shown)
                    self._state = in_time(lambda: stream_state(client.link, self._job_id))
                    emit(self._state.shown[shown:])
                    waiting = [each for each in waiting if each[0] > self._state.seen]
        return self._policy.from_result(self._state.result)

    def _take(self, timeout: float | None) -> bool:
        """Reads all that has come. True if it is time to look at the job."""
        try:
            items = [self.inbox.get(timeout=timeout)]
        except Empty:
            return True
        while not self.inbox.empty():
            items.append(self.inbox.get())
        for item in items:
            if isinstance(item, Chunk):
                if item.value is None:  # As a chunk's `delta.content` often is.
                    continue
                before = len(self._reply.said)
                self._chunks.append(item.value)
                self._last_chunk = time.monotonic()
                self._reply.add(item.value)
                self._text += "".join(self._reply.said[before:])
            elif item is not None and item.error:
                raise _SourceFailed(item.error)
            self._ended |= isinstance(item, End)
        return any(item is None for item in items)


class _SourceFailed(Exception):
    """Holds the source's own error, so that it is never taken for one of the check."""
