"""Games to search, and a check of every set of filters."""

from itertools import combinations

from tests.support.client import BOT, HUMAN, OPEN, ok
from tests.support.matches import quick_table
from tests.support.notation import OUT_IN_ONE
from tests.support.pages import every_game, ids_of
from tests.support.servers import KEY


def search(api, key=KEY, **query):
    return ids_of(every_game(api, "/v1/games", key, **query))


def label(name, value):
    return {"metadata_name": name, "metadata_value": value}


def seed_games(api, chance, count, pause=lambda: None):
    """Create games in every status, calling `pause` after each. This works on every release."""
    tables = []
    for number in range(count):
        seats = [{"external_id": one} for one in chance.sample(("u0", "u1", "u2"), 2)]
        metadata = {"stake": chance.choice("12"), "match": str(chance.randrange(6))}
        fields = {"metadata": metadata if number % 7 else None}
        if number % 4 == 0:
            table = api.create([*seats, OPEN, BOT], KEY, **fields)
        else:
            table = quick_table(api, seats=[*seats, HUMAN, HUMAN], **fields)
        if number % 4 == 2:
            ok(table.play(0, OUT_IN_ONE))
        elif number % 4 == 3:
            for seat in range(4):
                if table.view()["status"] == "playing":  # Earlier releases wait for all four.
                    ok(table.leave(3 - seat), 204)
        tables.append(table)
        pause()
    return tables


def passes(game, query):
    players = [seat["external_id"] for seat in game["seats"]]
    if query.get("on_turn"):
        players = [players[game["round"]["turn"]]] if game["round"] else []
    value = (game["metadata"] or {}).get(query.get("metadata_name"))
    return (
        query.get("status", game["status"]) == game["status"]
        and ("external_id" not in query or query["external_id"] in players)
        and value == query.get("metadata_value")
        and query.get("created_after", "") <= game["created_at"] < query.get("created_before", "~")
    )


def check_searches(api, game_ids, chance, most_filters):
    """Check searches by each combination of up to `most_filters` filters.

    The expected results come from reading the games one by one, so that they do not depend on any
    list.
    """
    games = [ok(api.get(f"/v1/games/{one}", auth=KEY)) for one in game_ids]
    games.sort(key=lambda game: (game["created_at"], game["id"]), reverse=True)
    half = len(games) // 2
    filters = (
        lambda: chance.choice((label("stake", "1"), label("stake", "2"), label("match", "3"))),
        lambda: {"created_after": chance.choice(games[half:])["created_at"]},
        lambda: {"created_before": chance.choice(games[:half])["created_at"]},
        lambda: {"status": chance.choice(("waiting", "playing", "finished", "abandoned"))},
        lambda: (
            {"external_id": chance.choice(("u0", "u1"))} | chance.choice(({}, {"on_turn": True}))
        ),
    )
    found = []
    for chosen in (one for size in range(most_filters + 1) for one in combinations(filters, size)):
        query = {name: value for make in chosen for name, value in make().items()}
        found.append(search(api, limit=chance.choice((2, 5, 100)), **query))
        assert found[-1] == ids_of(game for game in games if passes(game, query)), query
    assert sum(map(bool, found)) > len(found) / 2
