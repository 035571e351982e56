"""The changes between two contracts that can break a client, each under a name."""

import json
import re

from tests.contract.tools import OPENAPI

CONFIG = ("--config", OPENAPI / "redocly.yaml")
_GAME = "#/paths/~1v1~1games~1{game_id}"
_BODY = "requestBody/content/application~1json/schema"
_RECORD = f"{_GAME}~1record/get/responses/200/content/application~1json/schema"

# What may break since baseline.json, with words that the changelog must say about it.
ALLOWED = {
    "the default of OptionsRequest.spectators": "`spectators`",
    "the default of OptionsRequest.rematch": "`rematch`",
    "the default of OptionsRequest.public_join": "`public_join`",
    "the default of OptionsRequest.sealed": "`sealed` by default",
    "the default of CreateGameRequest.seed": "gave the `seed`",
    "createGame refuses with already_seated": "409 `already_seated`",
    "createGame refuses with seat_not_human": "`host_seat`",  # only with that new field
    "requestRematch refuses with already_seated": "`already_seated` if they have taken another",
    "getMetrics refuses with forbidden": "`/metrics` is a 403",
    "every operation refuses with uri_too_long": "414 `uri_too_long`",
    "createGame refuses with sandbox_off": "`sandbox_off`",  # only with `frozen_time`
    "createGame refuses with sandbox_limit": "`sandbox_limit`",
    "listEvents refuses with seat_not_human": "`listEvents` takes `seat`",
    "listEvents refuses with forbidden": "`seat` with a token is 403",
    "getRecord refuses with forbidden": "a sealed record",
    "erasePlayer refuses with forbidden": "read keys",
    "the names of the security schemes": "one security scheme",
    "#/servers/1": "default URL",
    f"{_RECORD}/properties/deals/items/items": "`deals`",
    # These take more than before. Redocly sees only a new keyword.
    f"#/paths/~1v1~1games/post/{_BODY}/properties/first_deal/then": "`[]` for an optional list",
    **{
        f"{_GAME}{operation}/{_BODY}/else": "`null` for an optional body"
        for operation in ("/patch", "~1ready/post", "~1seats/post")
    },
}


def breaks_between(node, old_path, new_path, folder):
    """Redocly sees a change of shape. It misses a stated default, a new refusal and a caller."""
    report = folder / "diff.json"
    options = ("--fail-on", "none", "--format", "json", "-o", report)
    node.run("redocly", "diff", old_path, new_path, *CONFIG, *options)
    changes = json.loads(report.read_text())["changes"]
    old, new = (json.loads(path.read_text()) for path in (old_path, new_path))
    return {
        *(_name_of(change["path"]) for change in changes if change["impact"] == "major"),
        *_changed_defaults(_defaults(old), _defaults(new)),
        *_new_refusals(_refusals(old), _refusals(new)),
        *_lost_callers(_callers(old), _callers(new)),
    }


def _name_of(path):
    is_security = re.search(r"/security/\d+$|^#/components/securitySchemes/", path)
    return "the names of the security schemes" if is_security else path


def _operations(contract):
    return {one["operationId"]: one for item in contract["paths"].values() for one in item.values()}


def _callers(contract):
    """Before 2.0.0, each kind of caller had a security scheme of its name."""
    return {
        name: set(one.get("x-callers") or (next(iter(way), "anyone") for way in one["security"]))
        for name, one in _operations(contract).items()
    }


def _lost_callers(old, new):
    kept = old.keys() & new.keys()
    return [f"{name} is closed to {caller}" for name in kept for caller in old[name] - new[name]]


def _defaults(contract):
    return {
        f"{name}.{field}": (one.get("default"), re.findall(r"(?i)default.*", one["description"]))
        for name, schema in contract["components"]["schemas"].items()
        if name.endswith("Request")
        for field, one in schema.get("properties", {}).items()
    }


def _changed_defaults(old, new):
    return [f"the default of {field}" for field in old if new.get(field, old[field]) != old[field]]


def _refusals(contract):
    def codes(response):
        shared = contract["components"]["responses"].get(response.get("$ref", "").split("/")[-1])
        return (shared or response).get("x-problem-codes", ())

    return {
        name: {code for one in operation["responses"].values() for code in codes(one)}
        for name, operation in _operations(contract).items()
    }


def _new_refusals(old, new):
    added = {name: new[name] - old[name] for name in old.keys() & new.keys()}
    added["every operation"] = everywhere = set.intersection(*added.values())
    return [
        f"{name} refuses with {code}"
        for name, codes in added.items()
        for code in (codes if codes is everywhere else codes - everywhere)
    ]
