"""Secrets that no log may contain. Each instance's log is checked for them when it stops."""

import re

from tests.support import servers

_KEYS = [value for name, value in vars(servers).items() if name.endswith("KEY")]
_SECRETS = {
    "a token": r"(seat|host)_[\w-]{40}",
    "a key": "|".join([*_KEYS, servers.SECRET, servers.METRICS_TOKEN, "whsec_[\\w+/]{8}"]),
    "a seed": r"[0-9a-f]{64}",
    "a hand": r"(\b[2-9TJQKA][HSDC]\b\W{1,6}){3}",
}


def secrets_in(log):
    return {what: found[0] for what, text in _SECRETS.items() if (found := re.search(text, log))}
