"""Log lines: JSON, or readable on a terminal, and never with a token, key, seed or hand."""

import json
import logging
import re
import sys
import time
import traceback
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

import orjson

from rednines.settings import Settings

Fields = dict[str, Any]

log = logging.getLogger("rednines")

# gunicorn quotes the request in these messages, and a request can contain a credential.
_QUOTES_A_REQUEST = re.compile(r"(Invalid request from ip=\S*):.*|(Error handling request).*", re.S)
# gunicorn logs this as an error when a client is dropped, for instance for not reading its stream.
_DROPPED_CLIENT = "Socket error processing request."


def event(level: int, message: str, **fields: Any) -> None:
    log.log(level, message, extra={"fields": fields})


def request(fields: Fields) -> None:
    """Log a request. Faster than `event`: it skips logging's search for the calling line."""
    if log.isEnabledFor(logging.INFO):
        extra = {"fields": fields}
        log.handle(log.makeRecord(log.name, logging.INFO, "", 0, "request", (), None, extra=extra))


def failure(message: str, **fields: Any) -> None:
    """Log the exception that is being handled."""
    log.exception(message, extra={"fields": fields})


def configure(settings: Settings) -> None:
    """Log where gunicorn does (see its --error-logfile), else to stderr, and in one format."""
    gunicorn = logging.getLogger("gunicorn.error")
    handlers = [one for one in gunicorn.handlers if not isinstance(one, _Fallback)] or [_Fallback()]
    for logger in (log, gunicorn):
        logger.handlers = list(handlers)
        logger.propagate = False
        logger.addFilter(_redact)
    for handler in handlers:
        handler.setFormatter(_Formatter(_renderer(settings)))
    log.setLevel(settings.log_level.upper())


class _Fallback(logging.StreamHandler):  # type: ignore[type-arg]
    """Writes to stderr until gunicorn has handlers of its own."""


def _goes_to_stderr() -> bool:
    return all(getattr(handler, "stream", None) is sys.stderr for handler in log.handlers)


def _redact(record: logging.LogRecord) -> bool:
    """Take out of a record whatever may quote a request or a game, before any handler sees it."""
    if record.name != log.name:  # The record comes from gunicorn.
        if record.msg == _DROPPED_CLIENT:
            return False
        record.msg, record.args = _QUOTES_A_REQUEST.sub(r"\1\2", record.getMessage()), ()
    if record.exc_info and (error := record.exc_info[1]):
        # Keep where the error happened, but not its text, which may quote a game's state.
        frames = traceback.extract_tb(error.__traceback__)
        record.fields = getattr(record, "fields", {}) | {
            "error": type(error).__name__,
            "traceback": [f"{at.filename}:{at.lineno} in {at.name}" for at in frames],
        }
        record.exc_info = None
    return True


def _renderer(settings: Settings) -> Callable[[str, str, Fields], str]:
    if settings.log_format == "auto":
        return _text_line if _goes_to_stderr() and sys.stderr.isatty() else _json_line
    return _text_line if settings.log_format == "text" else _json_line


def _json_line(level: str, message: str, fields: Fields) -> str:
    line = {"time": datetime.now(UTC), "level": level, "message": message, **fields}
    try:
        return orjson.dumps(line, option=orjson.OPT_UTC_Z).decode()
    except TypeError:  # orjson refuses a file name that is not UTF-8.
        line["time"] = line["time"].isoformat().replace("+00:00", "Z")
        return json.dumps(line, default=str, separators=(",", ":"))


def _text_line(level: str, message: str, fields: Fields) -> str:
    shown = {name: value for name, value in fields.items() if value is not None}
    frames = "".join(f"\n    {frame}" for frame in shown.pop("traceback", ()))
    pairs = " ".join(f"{name}={ascii(value).strip(chr(39))}" for name, value in shown.items())
    return f"{time.strftime('%H:%M:%S')} {level:<7} {message} {pairs}".rstrip() + frames


class _Formatter(logging.Formatter):
    def __init__(self, render: Callable[[str, str, Fields], str]) -> None:
        super().__init__()
        self._render = render

    def format(self, record: logging.LogRecord) -> str:
        fields = getattr(record, "fields", {})
        return self._render(record.levelname.lower(), record.getMessage(), fields)
