"""Logs as JSON Lines. No audio, text or learner's name goes into them."""

import json
import logging
import traceback
from datetime import UTC, datetime

_logger = logging.getLogger("accentor.server")


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        head = {"time": time, "level": record.levelname.lower(), "event": record.getMessage()}
        return json.dumps(head | getattr(record, "fields", {}))


def log_to_stderr(level: int | str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter())
    _logger.handlers, _logger.propagate = [handler], False
    _logger.setLevel(level)


def log(level: int, event: str, **fields: object) -> None:
    _logger.log(level, event, extra={"fields": fields})


def log_fault(error: BaseException) -> None:
    """Says where, but leaves out the exception's message, which may quote a learner's text."""
    frames = traceback.extract_tb(error.__traceback__)
    trace = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
    log(logging.ERROR, "fault", exception=type(error).__name__, trace=trace)
