"""The Lua scripts of store/lua, made ready to send."""

import hashlib
import re
from collections.abc import Sequence
from copy import copy
from importlib.resources import files
from importlib.resources.abc import Traversable

from rednines.store.connection import acl

_LUA = files("rednines.store") / "lua"
_KEY = "KEYS[1]"
# Redis keeps what a script wrote before it failed. So a script that writes starts with this check
# for each command that it uses, and the ACL cannot stop it halfway.
_GUARD = """\
if not redis.acl_check_cmd({arguments}) then
  return redis.error_reply("NOPERM no permissions to run the '{command}' command")
end"""


class Script:
    """A Lua script, with its included files from store/lua inserted after its first line."""

    def __init__(
        self, name: str, *includes: str, is_dispensable: bool = False, folder: Traversable = _LUA
    ) -> None:
        """A script that `is_dispensable` fails rather than wait for a moving Cluster slot."""
        self.name, self.is_dispensable = f"{name}.lua", is_dispensable
        shebang, _, body = (folder / self.name).read_text().partition("\n")
        code = "\n".join([*((_LUA / f"{one}.lua").read_text() for one in includes), body])
        guard = "" if "no-writes" in shebang else _guard_for(code)
        self._set_text("\n".join([shebang, guard, code]))
        # A Cluster gets SPUBLISH, because a plain PUBLISH would go to every node.
        self.for_a_cluster = copy(self)
        self.for_a_cluster._set_text(re.sub(r"(?i)(?<=')publish(?=')", "spublish", self.text))

    def _set_text(self, text: str) -> None:
        self.text = text
        self.sha = hashlib.sha1(text.encode(), usedforsecurity=False).hexdigest()

    def command(
        self, keys: Sequence[str], *arguments: bytes | str | int
    ) -> tuple[bytes | str | int, ...]:
        """Return an EVAL with the full text, so a batch works even if Redis lacks the script."""
        return ("EVAL", self.text, len(keys), *keys, *arguments)


def _guard_for(code: str) -> str:
    commands = sorted({name.lower() for name in re.findall(r"redis\.p?call\('(\w+)'", code)})
    return "\n".join(_GUARD.format(command=one, arguments=_arguments(one)) for one in commands)


def _arguments(command: str) -> str:
    return ", ".join(word if word == _KEY else repr(word) for word in acl.sample(command, _KEY))
