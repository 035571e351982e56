"""Log lines: JSON, or readable on a terminal, and never with a token, key, seed or hand."""

import logging
import re
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import orjson

from rednines.settings import Settings

Fields = dict[str, Any]

log = logging.getLogger("rednines")

# gunicorn quotes the request in these messages, and a request can hold a credential.
_QUOTES_A_REQUEST = re.compile(r"(Invalid request from ip=\S*):.*|(Error handling request).*", re.S)


def event(level: int, message: str, **fields: Any) -> None:
    log.log(level, message, extra={"fields": fields})


def failure(message: str, **fields: Any) -> None:
    """Log the exception that is being handled."""
    log.exception(message, extra={"fields": fields})


def configure(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(_renderer(settings)))
    handler.addFilter(_is_worth_a_line)
    for logger in (log, logging.getLogger("gunicorn.error")):
        logger.handlers = [handler]
        logger.propagate = False
    log.setLevel(settings.log_level.upper())


def request_logger(settings: Settings) -> Callable[[Fields], None]:
    """Writes one line for a request. It goes round `logging`, which costs as much as the rules."""
    render = _renderer(settings)

    def write(fields: Fields) -> None:
        # A full disk or a closed pipe must not fail a play that is already committed.
        with suppress(OSError):
            sys.stderr.write(render("info", "request", fields) + "\n")

    return write if settings.log_level == "info" else lambda fields: None


def _is_worth_a_line(record: logging.LogRecord) -> bool:
    """gunicorn reports a dropped client, such as a reader that stopped reading, as an error."""
    return record.msg != "Socket error processing request."


def _renderer(settings: Settings) -> Callable[[str, str, Fields], str]:
    if settings.log_format == "auto":
        return _text_line if sys.stderr.isatty() else _json_line
    return _text_line if settings.log_format == "text" else _json_line


def _json_line(level: str, message: str, fields: Fields) -> str:
    line = {"time": datetime.now(UTC), "level": level, "message": message, **fields}
    return orjson.dumps(line, option=orjson.OPT_UTC_Z).decode()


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
        fields = dict(getattr(record, "fields", {}))
        if record.exc_info and (error := record.exc_info[1]):
            # Where it happened, but not the error's own text, which may quote a game's state.
            frames = traceback.extract_tb(error.__traceback__)
            fields["error"] = type(error).__name__
            fields["traceback"] = [f"{at.filename}:{at.lineno} in {at.name}" for at in frames]
        message = _QUOTES_A_REQUEST.sub(r"\1\2", record.getMessage())
        return self._render(record.levelname.lower(), message, fields)
