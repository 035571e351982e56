"""The Lua scripts of store/lua, made ready to send."""

import hashlib
import re
from collections.abc import Sequence
from importlib.resources import files

from rednines.store.connection import acl

_KEY = "KEYS[1]"
# Redis keeps what a script wrote before it failed. So none starts that the ACL would stop halfway.
_GUARD = """\
if not redis.acl_check_cmd({arguments}) then
  return redis.error_reply("NOPERM no permissions to run the '{command}' command")
end"""
# The hashes and texts of the scripts that their callers can do without, and so do not wait for.
DISPENSABLE: set[object] = set()


class Script:
    """A file of store/lua, with the files that it includes put after its first line."""

    def __init__(self, name: str, *includes: str, is_dispensable: bool = False) -> None:
        self.name = f"{name}.lua"
        folder = files("rednines.store") / "lua"
        shebang, _, body = (folder / self.name).read_text().partition("\n")
        code = "\n".join([*((folder / f"{one}.lua").read_text() for one in includes), body])
        guard = "" if "no-writes" in shebang else _guard_for(code)
        self.text = "\n".join([shebang, guard, code])
        self.sha = hashlib.sha1(self.text.encode(), usedforsecurity=False).hexdigest()
        if is_dispensable:
            DISPENSABLE.update((self.sha, self.text))

    def command(
        self, keys: Sequence[str], *arguments: bytes | str | int
    ) -> tuple[bytes | str | int, ...]:
        """With its whole text, so that it works in a batch whether or not Redis has seen it."""
        return ("EVAL", self.text, len(keys), *keys, *arguments)


def _guard_for(code: str) -> str:
    commands = sorted({name.lower() for name in re.findall(r"redis\.p?call\('(\w+)'", code)})
    return "\n".join(_GUARD.format(command=one, arguments=_arguments(one)) for one in commands)


def _arguments(command: str) -> str:
    return ", ".join(word if word == _KEY else repr(word) for word in acl.sample(command, _KEY))
