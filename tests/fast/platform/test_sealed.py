"""Games that share a seed reveal it only to the tenant's key, until they are unsealed."""

import json
from contextlib import ExitStack

from rednines.cli.main import main
from rednines.rules.deal import HAND_SIZE
from tests.support.client import BOT, HUMAN, code, next_view, ok
from tests.support.metrics import metric
from tests.support.receiver import ALL_TYPES, webhooks
from tests.support.servers import KEY, OTHER_KEY

SEATS = (HUMAN, BOT, BOT, BOT)
# A given seed is enough to seal a game, however open its other options are.
SEALED = {"rounds": 2, "listed": True, "spectators": True, "rematch": True}


def hands_in(document):
    """Every whole hand, anywhere in a document."""
    if isinstance(document, dict):
        document = list(document.values())
    if not isinstance(document, list):
        return set()
    if len(document) == HAND_SIZE and all(isinstance(card, str) for card in document):
        return {frozenset(document)}
    return set().union(*map(hands_in, document))


def all_that_others_get(table):
    """The answers to every read, for a spectator, a player, the host and another tenant."""
    answers = [table.api.get("/v1/games?tenant=acme")]
    answers += [table.api.get(path, auth=OTHER_KEY) for path in ("/v1/games", "/v1/results")]
    for auth in (None, table.tokens[0], table.host, OTHER_KEY):
        answers += [table.get(tail, auth) for tail in ("", "/record", "/rematch", "/presence")]
        answers += [table.get("/events", auth, limit=1000), table.get("", auth, after_version=0)]
    # A platform passes the view of a seat on to its player.
    answers.append(table.get("", KEY, seat=0))
    return [answer.json() for answer in answers]


def test_eight_sealed_tables_share_a_seed(servers, redis, clock, tmp_path):
    receiver, seed = servers.receiver(), "5e" * 32
    types = [one for one in ALL_TYPES if one not in ("turn_started", "cards_played", "passed")]
    api = servers.instance(redis, webhooks=webhooks(receiver.endpoint(types=types))).api
    tables = [api.create(SEATS, KEY, SEALED, seed=seed) for _ in range(8)]
    aborted, deserted, *played = tables
    first_hands = {frozenset(table.view(0)["you"]["hand"]) for table in tables}
    assert len(first_hands) == 1

    # The tenant's key follows the game too, since streams on one worker share their messages.
    with ExitStack() as stack:
        callers = (KEY, None, aborted.tokens[0], aborted.host)
        streams = [stack.enter_context(aborted.stream(auth, 0)) for auth in callers]
        for stream in streams:
            next_view(stream)
        shown = [ok(aborted.post("/abort", aborted.host))]
        keys_stream, *others = ([message.data for message in stream] for stream in streams)
    assert seed in json.dumps(keys_stream)
    assert all("game_abandoned" in json.dumps(stream) for stream in others)
    ok(deserted.leave(0), 204)
    shown += others + [all_that_others_get(table) for table in tables]
    assert hands_in(shown) == first_hands

    for table in played:
        shown.append(table.finish())
    shown.append(played[0].post("/rematch", played[0].tokens[0]).json())
    for table in tables:
        shown += all_that_others_get(table)
        with table.stream(table.host, 0) as messages:
            shown += [message.data for message in messages]
        assert code(table.get("/record", table.host)) == "game_sealed"
        assert ok(table.get("/record", KEY))["game"]["fairness"]["seed"] == seed
    clock.run_jobs()
    assert metric(api, "webhook_backlog") == 0
    assert receiver.attempts
    assert seed not in json.dumps(shown + [one.body for one in receiver.attempts])

    before = played[0].get()
    for table in tables:
        lift = {"url": table.path, "json": {"sealed": False}}
        assert api.patch(**lift, auth=table.tokens[0]).status_code in (401, 403)
        # With a tenant the seed is not the host's to see, and so not the host's to publish.
        assert code(api.patch(**lift, auth=table.host)) == "forbidden"
        ok(api.patch(**lift, auth=KEY))
        assert ok(table.get())["fairness"]["seed"] == seed
    assert played[0].get(headers={"If-None-Match": before.headers["ETag"]}).status_code == 200
    (record := tmp_path / "record.json").write_bytes(played[0].get("/record").content)
    assert main(["verify", str(record)]) == 0


def test_a_repeat_that_a_platform_passes_on_has_no_seed_after_its_player_has_left(api):
    table = api.create([{"kind": "open"}] + [{"kind": "bot"}] * 3, KEY, {"sealed": True})

    def requests():
        joined = ok(table.post("/seats", KEY, {}, "join"), 201)
        return [joined["game"], ok(table.post("/ready", KEY, None, "ready", seat=0))]

    requests()
    ok(table.leave(0, KEY), 204)
    assert [(one["status"], one["fairness"]["seed"]) for one in requests()] == [
        ("abandoned", None)
    ] * 2
    assert ok(table.get(auth=KEY))["fairness"]["seed"]


def test_a_key_that_names_a_seat_gets_no_seed_from_a_route_that_takes_no_seat(api):
    table = api.create(SEATS, KEY, seed="ab" * 32)
    answers = [
        table.post("/seats/0/away", KEY, once="away", seat=0),
        table.post("/abort", KEY, seat=0),
        table.post("/seats/0/away", KEY, once="away", seat=0),
        table.send("PATCH", "", KEY, {"listed": True}, seat=0),
    ]
    assert [ok(answer)["fairness"]["seed"] for answer in answers] == [None] * 4
    assert code(table.get("/record", KEY, seat=0)) == "game_sealed"
    assert ok(table.get("/record", KEY))["game"]["fairness"]["seed"] == "ab" * 32
