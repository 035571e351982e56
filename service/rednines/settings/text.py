"""A setting's text as people write it: in a file, with comments, or in quotes."""

import json
import re
from pathlib import Path

_LARGEST_FILE_MIB = 16
_IN_QUOTES = r""""[^"\n]*"|'[^'\n]*'"""


def read_text(path: Path) -> str:
    """UTF-8 or UTF-16, with or without a byte order mark. Raises ValueError with the cause."""
    largest = _LARGEST_FILE_MIB * 2**20
    try:
        with path.open("rb") as file:
            data = file.read(largest + 1)
        if len(data) > largest:
            raise ValueError(f"is larger than {_LARGEST_FILE_MIB} MiB")
        text = data.decode(json.detect_encoding(data))
    except OSError as error:
        raise ValueError(f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ValueError("is not UTF-8 text") from None
    if not text.strip():
        raise ValueError("is empty. Put the value in it")
    return re.sub(r"\r\n?", "\n", text)


def without_comments(text: str, start: str = r"(?<!\S)#") -> str:
    """Remove comments, which run from `start` to the end of the line, except inside quotes."""
    return re.sub(rf"({_IN_QUOTES})|(?:{start}).*", r"\1", text)


def bare(text: str) -> str:
    """Strip the surrounding spaces, and any quotes that an env file has left on the text."""
    text = text.strip()
    return text[1:-1].strip() if re.fullmatch(r""""[^"]*"|'[^']*'""", text) else text


def items(text: str) -> list[str]:
    return [bare(item) for item in re.split(r"[,\n]", text) if item.strip()]
