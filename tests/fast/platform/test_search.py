"""A search finds exactly what a filter over all of the tenant's games does."""

import random

from rednines.rules.values import replace
from rednines.store.format import FORMAT
from rednines.table.events import Change
from tests.support.client import HUMAN, code, ok, refusal
from tests.support.matches import quick_game
from tests.support.pages import ids_of, pages
from tests.support.searches import check_searches, label, search, seed_games
from tests.support.servers import KEY, OTHER_KEY, READ_KEY, SANDBOX_KEY
from tests.support.stored import shard_of
from tests.support.tables import new_game

LABELS = [
    *(("match", value) for value in ("88", "8841", "8841 ", "", "88|41", "%38", "a+b", "*", "~")),
    *(("match", value) for value in ('"it\'s"', "é", "e\u0301", "牌局", "x\ny\0", "results:a")),
    *(("Match", "88"), ("match8", "8"), ("", "match88"), ("a b|:", "c&d=e")),
    ("🂡" * 64, "🂱" * 256),
]


def test_each_set_of_filters_finds_what_a_filter_over_all_games_does(api, clock):
    chance = random.Random(1)
    game_ids = [table.id for table in seed_games(api, chance, 40, lambda: clock.skip(0.001))]
    parent = quick_game(api, options={"rematch": True}, metadata={"stake": "1", "match": "3"})
    clock.skip(0.001)
    game_ids += [parent.id, parent.rematch(0).id]
    api.create(key=OTHER_KEY, metadata={"stake": "1", "match": "3"})
    check_searches(api, game_ids, chance, 5)
    assert search(api, **label("match", "3"))[:2] == game_ids[:-3:-1]


def test_any_text_is_found_whole_and_is_in_no_index(api, redis):
    tables = [api.create(key=KEY, metadata={name: value}) for name, value in LABELS]
    for table, one in zip(tables, LABELS, strict=True):
        assert search(api, READ_KEY, **label(*one)) == [table.id], one
    assert (
        search(api, **label("match", "8")) == search(api, OTHER_KEY, **label("match", "88")) == []
    )
    entries = [
        one for key in redis.client.keys("*:index") for one in redis.client.zrange(key, 0, -1)
    ]
    assert [entry for entry in entries if b"match" in entry or not entry.isascii()] == []


def test_a_time_may_have_any_zone_and_any_year(api):
    table = api.create(key=KEY, metadata={"zones": "z"})
    created_at, only = table.view()["created_at"], label("zones", "z")
    for time, is_later in (
        (created_at, False),
        (created_at.replace("Z", "+00:01"), False),
        (created_at.replace("Z", "-00:01"), True),
        ("0001-01-01T00:00:00+23:59", False),
        ("1970-01-01T00:00:00Z", False),
        ("9999-12-31T23:59:59.999999999-23:59", True),
    ):
        assert search(api, created_before=time, **only) == [table.id] * is_later, time
        assert search(api, created_after=time, **only) == [table.id] * (not is_later), time
    assert search(api, created_after="2100-01-01T00:00:00Z", created_before=created_at) == []


def test_games_of_one_instant_are_in_one_period_and_on_one_page_each(api):
    start, end = "1971-01-01T00:00:00Z", "2199-01-01T00:00:00Z"
    early, late = (
        sorted((api.create(key=SANDBOX_KEY, frozen_time=time).id for _ in "abc"), reverse=True)
        for time in (start, end)
    )
    assert search(api, SANDBOX_KEY, created_after=start, created_before=end, limit=1) == early
    assert search(api, SANDBOX_KEY, created_after=end, limit=1) == late


def test_a_bad_filter_is_refused_by_its_cause(api):
    def refused(key=KEY, **query):
        return api.get("/v1/games", params=query, auth=key)

    assert refusal(refused(metadata_name="a")) == ("missing_parameter", {"name": "metadata_value"})
    assert refusal(refused(metadata_value="")) == ("missing_parameter", {"name": "metadata_name"})
    for name in ("created_after", "created_before"):
        for time in ("yesterday", "2027-01-31", "2027-01-31T18:00:00", "2027-02-30T18:00:00Z", "1"):
            problem = ok(refused(**{name: time}), 422)
            assert f"{name} must be a time in RFC 3339" in problem["detail"]
        response = refused(None, **{name: "1970-01-01T00:00:00Z"})
        assert refusal(response) == ("forbidden", {"field": name})
    for name, query in (("name", label("n" * 65, "v")), ("value", label("n", "v" * 257))):
        assert f"metadata_{name} must be" in ok(refused(**query), 422)["detail"]
    assert refusal(refused(None, **label("", ""))) == ("forbidden", {"field": "metadata_name"})


def test_a_search_does_not_pass_over_a_game_in_a_newer_format(api, redis):
    table = api.create(key=KEY, metadata={"format": "newer"})
    key = shard_of(table).game(table.id)
    state = redis.client.hget(key, "state").replace(b'"format":%d' % FORMAT, b'"format":999')
    redis.client.hset(key, mapping={"state": state, "commit": "newer"})
    assert code(api.get("/v1/games", params=label("format", "newer"), auth=KEY)) == "unavailable"


def test_a_page_reads_a_bounded_part_of_the_shortest_list(api, instance, clock):
    store, opened = instance.service.store.games, new_game()
    wanted = api.create([{"external_id": "u1"}] + [HUMAN] * 3, OTHER_KEY, metadata={"stake": "5"})
    now = clock.now + 60_000
    for number in range(2020):
        # Half of the games match only the player filter, and the rest only the stake filter.
        game = replace(opened.game, id=_id_beside(wanted, number), tenant="zenith")
        change = Change(replace(game, created_at=now, expires_at=now + 3_600_000))
        change.events += opened.events
        if number % 2:
            change.update(metadata={"stake": "5"})
        else:
            change.update_seat(0, external_id="u1")
        assert store.commit([change], {}, now)
    rare = api.create([{"external_id": "u2"}] + [HUMAN] * 3, OTHER_KEY, metadata={"stake": "5"})
    odd = api.create([{"external_id": "u1"}] + [HUMAN] * 3, OTHER_KEY, metadata={"stake": "6"})

    def found(player, stake):
        query = label("stake", stake) | {"external_id": player}
        return list(map(ids_of, pages(api, "/v1/games", OTHER_KEY, **query)))

    assert (found("u2", "5"), found("u1", "6")) == ([[rare.id]], [[odd.id]])
    assert found("u1", "5") == [[], [wanted.id]]


def _id_beside(table, number):
    """Return a game id in the same shard as the table. An id's first character names its shard."""
    return table.id[0] + "".join("abcdefghij"[int(digit)] for digit in f"{number:034}")
