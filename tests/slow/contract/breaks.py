"""The changes between two contracts that can break a client, each under a name."""

import json
import re

from tests.slow.contract.tools import OPENAPI

CONFIG = ("--config", OPENAPI / "redocly.yaml")

# What may break since the latest release, by name, with words that the changelog must say of it.
ALLOWED = {}


def breaks_between(node, old_path, new_path, folder):
    """Redocly sees a change of shape. It misses a stated default, a new refusal and a caller."""
    report = folder / "diff.json"
    options = ("--fail-on", "none", "--format", "json", "-o", report)
    node.run("redocly", "diff", old_path, new_path, *CONFIG, *options)
    changes = json.loads(report.read_text())["changes"]
    old, new = (json.loads(path.read_text()) for path in (old_path, new_path))
    return {
        *(_name_of(change["path"], new) for change in changes if change["impact"] == "major"),
        *_changed_defaults(_defaults(old), _defaults(new)),
        *_new_refusals(_refusals(old), _refusals(new)),
        *_lost_callers(_callers(old), _callers(new)),
    }


def _name_of(path, contract):
    """A change to a parameter has one name, however many operations take it."""
    if found := re.fullmatch(r"#/paths/([^/]+)/(\w+)/parameters/(\d+)/schema", path):
        operation = contract["paths"][found[1].replace("~1", "/")][found[2]]
        return f"the parameter {operation['parameters'][int(found[3])]['name']}"
    return path


def _operations(contract):
    return {one["operationId"]: one for item in contract["paths"].values() for one in item.values()}


def _callers(contract):
    return {name: set(one["x-callers"]) for name, one in _operations(contract).items()}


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
