"""Random commands on two instances, while turn clocks, breaks and delayed turns run."""

import random
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

from rednines.table.verify import verify_record
from tests.support.client import BOT, HUMAN, OPEN, new_key, ok
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL
from tests.support.onlooker import Onlooker, cards_in, millis
from tests.support.servers import KEY
from tests.support.waiting import wait_until

COMMANDS = {
    "play": 12,
    "tap": 4,
    "ready": 4,
    "away": 2,
    "back": 4,
    "pause": 1,
    "resume": 3,
    "update": 0.5,
    "leave": 0.2,
    "wait": 0.6,
}


def send(table, command, seat, chance):
    """Send a command and return the answer, which must be a success or a 409 whatever jobs ran."""
    own = table.tokens[seat]
    manager = chance.choice([table.host, KEY])
    if command in ("play", "tap"):
        game = table.view(seat)
        cards = game["you"]["suggested"]
        cards, ends_turn = (cards[:1], False) if command == "tap" else (cards, True)
        return table.play(seat, cards, new_key(), end_turn=ends_turn)
    if command == "ready":
        return table.post("/ready", own, {"entropy": "e"}, new_key())
    if command in ("away", "back"):
        return table.post(f"/seats/{seat}/{command}", chance.choice([own, manager]), once=new_key())
    if command == "update":
        return table.update(manager, public_join=chance.random() < 0.5)
    if command == "leave":
        return table.leave(seat, chance.choice([own, manager]))
    return table.post(f"/{command}", manager, once=new_key())


def long_poll(table, seat, clock, seconds):
    """Start a long poll, let its whole wait pass, and return its answer."""
    query = {"after_version": table.view()["version"], "wait": seconds}
    with ThreadPoolExecutor() as pool:
        poll = pool.submit(table.get, auth=table.tokens[seat], **query)
        wait_until(lambda: clock.timers or poll.done(), "the long poll")
        clock.advance(seconds)
    return poll.result()


def play_out(apis, clock, seed):
    """The game's record, and every view that was seen on the way."""
    chance, views = random.Random(seed), []
    options = {"rounds": 2, "auto_start": False, "turn_seconds": 1, "break_seconds": 1}
    options |= {"max_timeouts": 1 + seed % 2, "bot_delay_ms": 10 * (seed % 2)}
    table = apis[0].create([HUMAN, OPEN, HUMAN, BOT], KEY, options, seed=f"{seed:064x}")
    ways = [table.through(api) for api in apis]
    table.join(KEY)
    for _ in range(80):
        game = chance.choice(ways).view()
        humans = [seat["seat"] for seat in game["seats"] if seat["kind"] == "human"]
        if game["ended_at"]:
            break
        (command,) = chance.choices(list(COMMANDS), COMMANDS.values())
        if game["status"] == "waiting":
            command = "ready"
        turn = (game["round"] or {}).get("turn")
        seat = turn if command in ("play", "tap") and turn in humans else chance.choice(humans)
        # `skip` runs no jobs, so the command may find a game whose deadline has passed.
        chance.choice([clock.advance, clock.skip])(chance.choice([0.005, 0.02, 0.3]))
        way = chance.choice(ways)
        if command == "wait":
            response = long_poll(way, seat, clock, 1.3)
        else:
            response = send(way, command, seat, chance)
        assert response.is_success or response.status_code == 409, response.text
        views += [game, response.json()] if response.status_code == 200 else [game]

    table.post("/abort" if seed % 3 == 2 else "/resume", KEY)
    while not (game := table.view())["ended_at"]:
        # The first human stays and plays. The others time out, and are marked away.
        me = next(seat["seat"] for seat in game["seats"] if seat["kind"] == "human")
        way = chance.choice(ways)
        if game["seats"][me]["away"]:
            send(way, "back", me, chance)
        elif game["round"]["turn"] == me and not game["hold"]:
            send(way, "play", me, chance)
        else:
            views.append(ok(long_poll(way, me, clock, 0.9)))
    return ok(table.get("/record", KEY)), [*views, game]


def check_hidden_cards(shown, onlooker, deals):
    """A view's hand is what is left of the viewer's own deal. Its other cards are public."""
    if shown["round"]:
        you = shown["you"] or {"hand": [], "seat": 0}
        dealt = deals[shown["round"]["number"] - 1][you["seat"]]
        assert set(cards_in(you)) <= set(dealt) - set(cards_in(onlooker.pile))
        assert not cards_in(shown | {"you": None, "last_round": None, "round": None})
        assert sum(onlooker.counts) + len(onlooker.pile) == 52
        assert shown["fairness"]["seed"] is None


def test_random_playouts(api, other_api, clock):
    heard = set()
    for seed in range(6):
        record, views = play_out([api, other_api], clock, seed)
        verify_record(record)
        onlooker = Onlooker(["human", "open", "human", "bot"])
        for shown in sorted(views, key=lambda shown: shown["version"]):
            for event in record["events"][onlooker.version : shown["version"]]:
                onlooker.hear(event)
            onlooker.check(shown)
            check_hidden_cards(shown, onlooker, record["deals"])
        heard |= {*onlooker.heard, onlooker.end_reason}
    assert heard >= {"seat_away", "seat_back", "hold_ended", "timed_out", "completed", "aborted"}


def test_a_break_and_delayed_bots_go_on_when_their_instance_is_gone(servers, redis, api, clock):
    doomed = servers.instance(redis)
    options = {"break_seconds": 2, "bot_delay_ms": 400}
    table = doomed.api.create(
        [HUMAN, BOT, BOT, BOT], options=options, first_deal=QUICK_DEAL, seed="00" * 32
    )
    hold = ok(table.play(0, OUT_IN_ONE))["hold"]
    others = doomed.api.create([BOT, BOT, BOT, HUMAN], options=options, seed="00" * 32)
    assert others.created["game"]["round"]["pile"] == []
    doomed.stop()

    table, others = table.through(api), others.through(api)
    clock.advance(1.999)
    assert table.story(8) == []
    clock.advance(0.001)
    assert (table.story(8)[0], table.events()[8]["at"]) == ("hold_ended", hold["until"])
    clock.advance(1.2)
    for one, human in ((table, 0), (others, 3)):
        assert one.view()["round"]["turn"] == human
        starts = [millis(event["at"]) for event in one.events() if event["type"] == "turn_started"]
        assert [later - earlier for earlier, later in pairwise(starts[-4:])] == [400] * 3
