"""Misspelt query parameters, and bodies in the wrong encoding."""

import gzip
import zlib

import pytest

from tests.support.client import HUMAN, code, ok
from tests.support.contract import OPERATIONS
from tests.support.servers import KEY

JSON = {"Content-Type": "application/json"}
SEATS = b'{"seats": [{}, {}, {}, {}]}'
QUERY_PARAMETERS = [
    (operation_id, parameter["name"])
    for operation_id, (*_, operation) in OPERATIONS.items()
    for parameter in operation.get("parameters", ())
    if parameter["in"] == "query"
]


@pytest.fixture(scope="module")
def table(shared_api):
    return shared_api.create(key=KEY)


def correction(response):
    assert (response.status_code, code(response)) == (400, "misspelt_parameter")
    problem = response.json()
    assert all(f"`{name}`" in problem["detail"] for name in problem["params"].values())
    return problem["params"]


@pytest.mark.parametrize(("operation_id", "name"), QUERY_PARAMETERS)
def test_each_parameter_of_each_route_is_named(shared_api, table, operation_id, name):
    method, path, _ = OPERATIONS[operation_id]
    url = path.format(game_id=table.id, seat=1)
    response = shared_api.request(method, url, params={name + "x": 1}, auth=KEY)
    assert correction(response) == {"given": name + "x", "meant": name}


@pytest.mark.parametrize(
    "given",
    [
        *("externalId", "ExternalID", "EXTERNAL_ID", "external-id", "externalid", "external__id"),
        *("external_ids", "xternal_id", "extrnal_id", "externel_id", "external id", "externalIds"),
    ],
)
def test_case_separators_and_one_letter(shared_api, given):
    response = shared_api.get("/v1/games", params={given: "u1"}, auth=KEY)
    assert correction(response) == {"given": given, "meant": "external_id"}


@pytest.mark.parametrize(
    ("tail", "name"),
    [
        *(("", name) for name in ("_", "-", "", "t", "seed", "utm_source", "after", "version")),
        *(("/events", name) for name in ("after_version", "accessToken", "lmt")),
        ("/presence", "seats"),
    ],
)
def test_other_names_are_ignored(table, tail, name):
    assert ok(table.get(tail, KEY, **{name: 1712})) == ok(table.get(tail, KEY))


def test_the_right_name_beside_it_does_not_excuse_a_wrong_one(table):
    assert correction(table.get("/events", KEY, limit=1, Limit=2))["meant"] == "limit"


def test_a_misspelt_token_is_not_repeated(table):
    response = table.get("/stream", table.host, accessToken=table.tokens[0])
    assert correction(response) == {"given": "accessToken", "meant": "access_token"}
    assert table.tokens[0] not in response.text


def test_a_misspelt_erase_removes_nobody(api):
    table = api.create([{"name": "Ann"}, HUMAN, HUMAN, HUMAN], KEY)
    before = table.view()
    assert correction(table.leave(0, KEY, erased="true"))["meant"] == "erase"
    assert table.view() == before


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ('{"seats": [\n{"name": "Zoë"}]}'.encode("latin-1"), "byte 24 is not UTF-8"),
        ('{"seats": [{"name": "O\u2019Neil"}]}'.encode("cp1252"), "byte 22 is not UTF-8"),
        ('\ufeff["é", "'.encode() + b'\xe9"]', "is not UTF-8"),
        ('{"seats": []}'.encode("utf-16")[:-1], "is not UTF-16"),
    ],
    ids=["latin-1", "windows-1252", "mixed", "cut utf-16"],
)
def test_a_body_in_another_encoding_is_told_the_cause(shared_api, body, words):
    response = shared_api.post("/v1/games", content=body, headers=JSON)
    assert code(response) == "malformed_json"
    assert words in response.json()["detail"]


@pytest.mark.parametrize("body", [b"", b"\r\n"])
def test_an_empty_body_is_called_empty(shared_api, body):
    response = shared_api.post("/v1/games", content=body, headers=JSON)
    assert response.json()["detail"] == "The body is not valid JSON: it is empty."


@pytest.mark.parametrize(
    ("compress", "encoding"),
    [(gzip.compress, "gzip"), (gzip.compress, ""), (zlib.compress, "deflate")],
)
def test_a_compressed_body_is_told_the_cause(shared_api, compress, encoding):
    headers = JSON | ({"Content-Encoding": encoding} if encoding else {})
    response = shared_api.post("/v1/games", content=compress(SEATS), headers=headers)
    assert code(response) == "unsupported_media_type"
    assert "`Content-Encoding`" in response.json()["detail"]


def test_the_identity_encoding_is_none(api):
    ok(api.post("/v1/games", content=SEATS, headers=JSON | {"Content-Encoding": "Identity"}), 201)
