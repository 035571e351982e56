"""Ways to corrupt a game's record, each with the error that `rednines verify` must report."""

import json

import pytest


def with_nested_type(record):
    text = json.dumps(record | {"events": [record["events"][0] | {"type": "here"}]})
    return text.replace('"here"', "[" * 1010 + "]" * 1010)


def with_empty_events(count):
    return lambda record: json.dumps(record | {"events": "here"}).replace(
        '"here"', f"[{'{},' * count}{{}}]"
    )


each_spoiling = pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (with_empty_events(10**6), "more than 1,000,000 values"),
        (with_empty_events(10**7), "more than 1,000,000 values"),
        (with_empty_events(200_000), "more than 100,000 events"),
        (with_empty_events(90_000), "damaged at '/events/0/"),
        (with_nested_type, "'/events/0' is nested more than 20 deep"),
        (lambda record: json.dumps(record | {"format": "1"}), "`format` is not a whole number"),
        (lambda record: json.dumps(record["game"]), "`format` is missing"),
        (lambda record: json.dumps(record | {"events": {}}), "`events` is not a list"),
        (lambda record: json.dumps(record | {"deals": 7}), "damaged at '/deals'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
