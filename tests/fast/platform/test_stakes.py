"""Whatever its players do, a tenant's game ends in one result, which no quitter wins."""

import random
from collections import Counter

from rednines.table.verify import verify_record
from tests.support.client import BOT, HUMAN, OPEN, ok
from tests.support.metrics import metric
from tests.support.notation import QUICK_DEAL
from tests.support.onlooker import millis
from tests.support.receiver import webhooks
from tests.support.servers import KEY

GAMES, LIFETIME_SECONDS, STEP_SECONDS = 90, 10, 0.25
RESULTS = ["game_finished", "game_abandoned"]


class Match:
    """One game, played with seeded random requests until it is over or everyone walks off."""

    def __init__(self, api, seed):
        self.api, self.seed, self.chance = api, seed, random.Random(seed)
        self.is_deleted, self.wakes_at = False, 0
        chance = self.chance
        kinds = [HUMAN, *chance.choices([HUMAN, BOT, OPEN], [3, 2, 1], k=3)]
        seats = [
            {"external_id": f"{seed}-{n}"} if one is HUMAN else one for n, one in enumerate(kinds)
        ]
        options = {
            "rounds": chance.choice([1, 2]),
            "turn_seconds": chance.choice([3, 3, 1]),
            "max_timeouts": chance.choice([None, 2]),
            "break_seconds": chance.choice([0, 1]),
        }
        deal = chance.choice([None, QUICK_DEAL])
        self.table = api.create(seats, KEY, options, seed=f"{seed:064x}", first_deal=deal)

    def drive(self, clock):
        """Yields whenever time should pass. A request may be refused: players are careless."""
        table, chance = self.table, self.chance
        for step in range(chance.choice([2, 12, 80])):
            game = table.view()
            if game["end_reason"]:
                break
            humans = [one["seat"] for one in game["seats"] if one["kind"] == "human"]
            seat = chance.choice(humans or [0])
            choices = [
                (40, self.play, game),
                (2, self.wait_for_a_timeout, game),
                (8, table.post, "/seats", KEY, {"external_id": f"{self.seed}-joined-{step}"}),
                (2, table.post, "/start", KEY),
                (1, table.post, "/pause", chance.choice([KEY, table.host])),
                (3, table.post, "/resume", KEY),
                (4, table.post, f"/seats/{seat}/away", KEY),
                (3, table.post, f"/seats/{seat}/back", KEY),
                (2, table.leave, seat, KEY),
                (1, self.erase, seat),
                (0.4, table.post, "/abort", KEY),
            ]
            _, action, *arguments = chance.choices(choices, [one[0] for one in choices])[0]
            answer = action(*arguments)
            assert answer is None or answer.status_code in (200, 201, 204, 409), answer.text
            yield True
            while clock.now < self.wakes_at:
                yield True
        if chance.random() < 0.05:
            self.is_deleted = ok(table.send("DELETE", "", KEY), 204) is None

    def play(self, game):
        seat = game["round"] and game["round"]["turn"]
        if seat is not None and (seen := self.table.get(auth=KEY, seat=seat)).is_success:
            cards = seen.json()["you"]["suggested"]
            return self.table.post("/plays", KEY, {"cards": cards}, seat=seat)
        return None

    def wait_for_a_timeout(self, game):
        if game["round"] and game["round"]["deadline"]:
            self.wakes_at = millis(game["round"]["deadline"])

    def erase(self, seat):
        return self.api.post("/v1/erasures", json={"external_id": f"{self.seed}-{seat}"}, auth=KEY)


class Books:
    """Collects results as they appear, since the service keeps each for only one game lifetime."""

    def __init__(self, api):
        self.api, self.cursor, self.listed, self.records = api, None, [], {}

    def reconcile(self):
        query = {"limit": 100} | ({"cursor": self.cursor} if self.cursor else {})
        page = ok(self.api.get("/v1/results", params=query, auth=KEY))
        self.cursor, self.listed = page["next_cursor"], self.listed + page["games"]
        for game in page["games"]:
            self.records[game["id"]] = self.api.get(f"/v1/games/{game['id']}/record", auth=KEY)


def result_of(seats):
    return [(seat["place"], seat["forfeited"]) for seat in seats]


def test_every_game_has_one_result_and_no_quitter_places_above_a_player(servers, redis, clock):
    receiver = servers.receiver()
    settings = {"webhooks": webhooks(receiver.endpoint(types=RESULTS))}
    apis = [
        servers.instance(redis, game_ttl_seconds=LIFETIME_SECONDS, **settings).api for _ in "ab"
    ]
    books = Books(apis[0])
    matches = [Match(apis[n % 2], n) for n in range(GAMES)]
    # Each match takes one step, and then time passes for the turn clocks and the bots.
    driven = [match.drive(clock) for match in matches]
    while driven := [steps for steps in driven if next(steps, False)]:
        clock.advance(STEP_SECONDS)
        books.reconcile()
    kept = {match.table.id for match in matches if not match.is_deleted}
    # A game in play reaches its end by its clock, after at most five minutes with everyone away.
    while not kept <= books.records.keys():
        assert clock.elapsed < 1_200_000, "a game has no result"
        clock.advance(LIFETIME_SECONDS / 2)
        books.reconcile()
    assert metric(apis[0], "webhook_backlog") == 0

    once = dict.fromkeys(kept, 1)
    results = {game["id"]: game for game in books.listed if game["id"] in kept}
    assert Counter(game["id"] for game in books.listed if game["id"] in kept) == once
    posted = [one.body["data"] for one in receiver.accepted if one.body["data"]["game_id"] in kept]
    assert Counter(data["game_id"] for data in posted) == once
    for data in posted:
        assert result_of(data["seats"]) == result_of(results[data["game_id"]]["seats"])

    seen = Counter()
    for game_id, game in results.items():
        record, seats = ok(books.records[game_id]), game["seats"]
        verify_record(record)
        assert result_of(record["game"]["seats"]) == result_of(seats)
        assert millis(game["expires_at"]) - millis(game["ended_at"]) == LIFETIME_SECONDS * 1000
        has_places = seats[0]["place"] is not None
        played = [seat["place"] for seat in seats if not seat["forfeited"]]
        for seat in seats:
            assert (seat["place"] is not None) == has_places
            assert seat["forfeited"] or not (seat["left"] and has_places)
            assert not seat["forfeited"] or seat["place"] == len(played) + 1 > 1
            seen["absent"] += seat["forfeited"] and not seat["left"]
            seen.update(name for name in ("left", "erased", "timeouts") if seat[name])
        winners = [seat["seat"] for seat in seats if result_of([seat]) == [(1, False)]]
        assert game["winners"] == (winners if game["status"] == "finished" else [])
        seen[game["end_reason"], has_places] += 1
    endings = {("completed", True), ("deserted", True), ("aborted", False)}
    endings |= {("expired", False), ("completed", False)}
    assert (+seen).keys() == {*endings, "absent", "left", "erased", "timeouts"}
