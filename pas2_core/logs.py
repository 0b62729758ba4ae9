"""Log lines for PAS2's own processes. Importing the library sets up no logging."""

import json
import logging
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime

from pas2_core.errors import PAS2Error
from pas2_core.settings import Settings

#: The job that this thread is working on.
current_job: ContextVar[str | None] = ContextVar("current_job", default=None)


class _Formatter(logging.Formatter):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._as_json = settings.log_format == "json"
        self._debugging = settings.log_level == "DEBUG"

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        message, trace = record.getMessage(), self._trace(record)
        job_id = getattr(record, "job_id", None) or current_job.get()
        if self._as_json:
            fields = {"time": time, "level": record.levelname, "logger": record.name}
            more = {"message": message, "job_id": job_id, "trace": trace}
            return json.dumps(fields | {name: value for name, value in more.items() if value})
        if not message.isprintable():  # So that no message can forge a line.
            message = repr(message.strip())[1:-1]
        line = f"{time} {record.levelname} {f'[{job_id}] ' if job_id else ''}{message}"
        return f"{line}\n{trace}" if trace else line

    def _trace(self, record: logging.LogRecord) -> str:
        """An exception's own words may quote a user's text, so only DEBUG shows them."""
        error = record.exc_info[1] if record.exc_info else None
        if error and self._debugging:
            return "".join(traceback.format_exception(error)).rstrip()
        if error is None or isinstance(error, PAS2Error):
            return ""
        return "".join(traceback.format_tb(error.__traceback__)) + type(error).__name__


def configure(settings: Settings) -> None:
    """`PAS2_LOG_LEVEL` is for our loggers. Libraries log request bodies and keys below WARNING."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(settings))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for name in ("pas2", "pas2_core", "pas2_workers", "workers"):
        logging.getLogger(name).setLevel(settings.log_level)
