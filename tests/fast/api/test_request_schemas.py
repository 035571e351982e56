"""A contributor's own route and schema work as flask-smorest and marshmallow document them."""

import json

import pytest
from marshmallow import ValidationError, post_load, validates_schema

from rednines.access import policies
from rednines.api.calls import Blueprint, Operation
from rednines.api.replies import respond
from rednines.api.schemas.request_fields import Integer, Part, Request
from tests.support.servers import KEY


class RangeRequest(Request):
    low = Integer("The least.", 0, 9, required=True)
    high = Integer("The most.", 0, 9, required=True)

    @validates_schema
    def check_order(self, loaded, **_):
        if loaded["low"] > loaded["high"]:
            raise ValidationError("must have `low` at or below `high`")
        if loaded["high"] == 7:
            raise ValidationError("is unlucky", "high")

    @post_load
    def add_width(self, loaded, **_):
        return loaded | {"width": loaded["high"] - loaded["low"]}


class RangesRequest(RangeRequest):
    inner = Part("Another range.", RangeRequest)


blp = Blueprint("Ranges", __name__)


@blp.route("/ranges", methods=["POST"])
@Operation("measureRange", policies.KEY_OR_ANYONE)
@blp.arguments(RangesRequest)
@blp.response(200)
def measure_range(call, body):
    return respond(body)


@blp.route("/games/<game_id>/secret")
@Operation("tellSecret", policies.MANAGERS)
@blp.response(200)
def tell_secret(call):
    return respond({"secret": 9})


@pytest.fixture
def client(instance):
    instance.app.register_blueprint(blp)
    return instance.app.test_client()


def test_a_post_load_hook_shapes_what_the_view_gets(client):
    answer = client.post("/ranges", json={"low": 2, "high": 5, "inner": None})
    assert answer.json == {"low": 2, "high": 5, "width": 3}


@pytest.mark.parametrize(
    ("body", "pointer", "detail"),
    [
        ({"low": 5, "high": 2}, "", "must have `low` at or below `high`"),
        ({"low": 5, "high": 7}, "/high", "is unlucky"),
        ({"low": 1, "high": 2, "inner": {"low": 5, "high": 7}}, "/inner/high", "is unlucky"),
        (
            {"low": 1, "high": 2, "inner": {"low": 5, "high": 2}},
            "/inner",
            "must have `low` at or below `high`",
        ),
    ],
)
def test_a_validates_schema_hook_refuses_a_request(client, body, pointer, detail):
    answer = client.post("/ranges", json=body)
    assert (answer.status_code, answer.json["code"]) == (422, "invalid_request")
    assert answer.json["errors"] == [{"pointer": pointer, "detail": detail}]


def test_unknown_fields_are_listed_as_they_were_sent(client):
    unknown = [f"field{number}" for number in range(12, 0, -1)]
    body = json.dumps(dict.fromkeys(unknown) | {"high": 2})
    answer = client.post("/ranges", data=body, content_type="application/json")
    assert [one["pointer"][1:] for one in answer.json["errors"]] == ["low", *unknown]


def test_a_view_that_never_reads_its_game_still_has_its_policy(client, api):
    table = api.create(key=KEY)

    def status(credential):
        headers = {"Authorization": f"Bearer {credential}"}
        return client.get(f"/games/{table.id}/secret", headers=headers).status_code

    assert [status(one) for one in (table.host, KEY, table.tokens[0])] == [200, 200, 403]
