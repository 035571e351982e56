"""What a proxy in front of the service does to requests."""

import re

import pytest

from tests.support.client import HUMAN, code, messages_of, next_view, ok
from tests.support.matches import quick_game

PREFIXED = {"X-Forwarded-Prefix": "/cards/"}


def links(api, headers):
    """Every link that the service sends from its root."""
    table = quick_game(api, None)
    created = api.post("/v1/games", json={"seats": [HUMAN] * 4}, headers=headers)
    rematch = table.send("POST", "/rematch", table.tokens[0], headers=headers)
    missing = [api.get(path, headers=headers).json() for path in ("/v1/game", "/nothing")]
    pages = [
        api.get(path, headers=headers) for path in ("/", "/play", "/docs", "/problems/too_early")
    ]
    return [
        *(
            one.headers["Location"]
            for one in (created, rematch, *pages)
            if "Location" in one.headers
        ),
        *(problem["type"] for problem in missing),
        *(re.search(r"/[\w/]+", problem["detail"])[0] for problem in missing),
        *(link for page in pages for link in re.findall(r'(?:href|src)="(/[^"]*)', page.text)),
    ]


def test_a_trusted_proxys_prefix_is_in_every_link(servers, redis):
    api = servers.instance(redis, trusted_proxies="127.0.0.1").api
    found = [link for link in links(api, PREFIXED) if link.startswith("/")]
    assert len(found) >= 5
    assert [link for link in found if not link.startswith("/cards/")] == []
    for odd in ("//other.example", "https://other.example", '/a"b', "/a b"):
        assert "other" not in str(found := links(api, {"X-Forwarded-Prefix": odd}))
        assert found[0].startswith("/v1/games/")


def test_anyone_elses_prefix_is_ignored(api):
    assert "/cards" not in str(links(api, PREFIXED))


def test_the_login_that_a_proxy_asked_for_is_not_taken_for_a_credential(api):
    table, login = api.create(options={"spectators": False}), ("ann", "at the proxy")
    ok(api.get("/v1/games", auth=login))
    assert code(table.get(auth=login)) == "unauthorized"
    query = {"access_token": table.tokens[2]}
    with api.stream("GET", f"{table.path}/stream", auth=login, params=query) as response:
        assert next_view(messages_of(response.iter_lines()))["you"]["seat"] == 2


@pytest.mark.parametrize("changed", ['"{}-gzip"', 'W/"{}"', 'W/"{}-br"', '"x", "{};gzip"'])
def test_an_etag_that_a_compressing_proxy_has_changed_still_matches(shared_api, changed):
    table = shared_api.create([HUMAN] * 12)

    def tag_of(seat):
        return changed.format(table.get(auth=table.tokens[seat]).headers["ETag"].strip('"'))

    def status(seat, tag):
        return table.get(auth=table.tokens[seat], headers={"If-None-Match": tag}).status_code

    assert (status(1, tag_of(1)), status(1, tag_of(11))) == (304, 200)
    before = tag_of(1)
    ok(table.send("POST", "/pause", table.host, headers={"If-Match": before}))
    assert status(1, before) == 200
