"""Idempotency keys, and races between two instances."""

from collections import Counter

from rednines.preflight import check_redis
from tests.support.client import BOT, HUMAN, OPEN, at_once, code, is_repeat, new_key, ok
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL
from tests.support.servers import KEY, NEXT_KEY, OTHER_KEY


def create(api, once, auth=None, **body):
    body = {"seats": [HUMAN] * 4} | body
    return api.post("/v1/games", json=body, headers={"Idempotency-Key": once}, auth=auth)


def outcomes(responses):
    return Counter(one.status_code if one.is_success else code(one) for one in responses)


def both(table, other_api):
    return table, table.through(other_api)


def test_twelve_plays_at_one_version_give_one_success(api, other_api):
    ways = both(api.create(first_deal=QUICK_DEAL), other_api)
    cards = QUICK_DEAL[0]
    responses = at_once(
        12, lambda n: ways[n % 2].play(0, cards[n], end_turn=False, expected_version=4)
    )
    assert outcomes(responses) == {200: 1, "stale_version": 11}
    assert len(ways[0].view()["round"]["pile"]) == 1


def test_twelve_plays_with_one_key_all_succeed_and_have_one_effect(api, other_api):
    ways = both(api.create(first_deal=QUICK_DEAL), other_api)
    responses = at_once(12, lambda n: ways[n % 2].play(0, "AS", "k", end_turn=False))
    assert outcomes(responses) == {200: 12}
    assert sum(map(is_repeat, responses)) == 11
    assert ways[0].view()["version"] == 5


def test_twelve_creates_with_one_key_make_one_game(api, other_api):
    key, player = new_key(), new_key()
    seats = [{"external_id": player}, HUMAN, HUMAN, HUMAN]
    responses = at_once(12, lambda n: create((api, other_api)[n % 2], key, KEY, seats=seats))
    assert outcomes(responses) == {201: 12}
    assert len({response.text for response in responses}) == 1
    assert sum(map(is_repeat, responses)) == 11
    assert len(ok(api.get("/v1/games", params={"external_id": player}, auth=KEY))["games"]) == 1


def test_sixteen_joins_for_three_seats_give_three_seats(api, other_api):
    ways = both(api.create([HUMAN, OPEN, OPEN, OPEN]), other_api)
    responses = at_once(16, lambda n: ways[n % 2].post("/seats", body={"name": str(n)}))
    assert outcomes(responses) == {201: 3, "game_full": 13}
    seated = {one.json()["seat"]: str(n) for n, one in enumerate(responses) if one.is_success}
    assert {seat["seat"]: seat["name"] for seat in ways[0].view()["seats"][1:]} == seated


def test_four_rematch_requests_make_one_game(api, other_api):
    ways = both(api.create(options={"rounds": 1}, first_deal=QUICK_DEAL), other_api)
    ok(ways[0].play(0, OUT_IN_ONE))
    answers = at_once(4, lambda n: ok(ways[n % 2].post("/rematch", ways[0].tokens[n])))
    assert [answer["seat"] for answer in answers] == [0, 1, 2, 3]
    assert {answer["game"]["id"] for answer in answers} == {ways[0].view()["rematch_id"]}
    assert [event["type"] for event in ways[0].events()].count("rematch_created") == 1
    assert Counter(answer["game"]["status"] for answer in answers) == {"waiting": 3, "playing": 1}


def test_a_repeat_is_known_before_any_rule_and_shows_the_current_view(api):
    table = api.create(first_deal=QUICK_DEAL)
    first = table.play(0, "AS", "k", end_turn=False, expected_version=4)
    latest = ok(table.play(0, OUT_IN_ONE[3:]))
    repeat = table.play(0, "as", '"k"', expected_version=4, end_turn=False)
    assert (is_repeat(first), is_repeat(repeat), ok(repeat)) == (False, True, latest)


def test_a_repeat_is_known_when_the_same_play_is_legal_again(api):
    table = api.create(first_deal=QUICK_DEAL)
    ok(table.play(0, "7S 8S 9S TS JS QS KS 6S"))
    ok(table.play(1, "", once="pass"))
    for _ in range(3):
        table.take_turn()
    before = table.view(1)
    assert before["you"]["can_end_turn"]
    repeat = table.play(1, "", once="pass")
    assert (is_repeat(repeat), ok(repeat)) == (True, before)


def test_a_play_knows_what_another_instance_did_to_its_key_or_its_token(api, other_api):
    table = api.create(key=KEY, first_deal=QUICK_DEAL)
    there = table.through(other_api)
    ok(there.post("/ready", table.tokens[0], once="k"))
    assert code(table.play(0, "AS", once="k", end_turn=False)) == "idempotency_key_reused"
    ok(there.post("/seats/0/token", KEY))
    assert code(table.play(0, "AS", end_turn=False)) == "unauthorized"


def test_a_key_cannot_be_used_for_another_request(api):
    table = api.create(key=KEY, first_deal=QUICK_DEAL)
    ok(table.play(0, "AS", "k", end_turn=False))
    assert code(table.play(0, "2S", "k", end_turn=False)) == "idempotency_key_reused"
    assert code(table.post("/rematch", table.tokens[0], once="k")) == "idempotency_key_reused"
    ok(table.post("/seats/1/token", KEY, once="k"))
    assert code(table.post("/seats/2/token", KEY, once="k")) == "idempotency_key_reused"
    key = new_key()
    ok(create(api, key), 201)
    assert code(create(api, key, seats=[BOT] * 4)) == "idempotency_key_reused"


def test_a_refused_request_records_nothing(api):
    table = api.create(first_deal=QUICK_DEAL)
    assert code(table.play(0, "AH", "k")) == "card_not_in_hand"
    assert ok(table.play(0, "AS", "k", end_turn=False))["version"] == 5


def test_keys_belong_to_their_caller(api):
    key = new_key()
    ids = [
        ok(create(api, key, auth), 201)["game"]["id"] for auth in (KEY, NEXT_KEY, OTHER_KEY, None)
    ]
    assert ids[0] == ids[1]
    assert len(set(ids)) == 3


def test_with_no_credential_the_key_must_be_unguessable(api):
    table = api.create([OPEN] * 4)
    for weak in ("1", "00000000-0000-0000-0000-000000000000"):
        assert code(create(api, weak)) == "weak_idempotency_key"
        assert code(table.post("/seats", once=weak)) == "weak_idempotency_key"
    ok(create(api, new_key().upper()), 201)


def test_a_key_is_free_again_once_its_game_is_gone(api):
    key = new_key()
    first = ok(create(api, key), 201)
    ok(api.delete(f"/v1/games/{first['game']['id']}", auth=first["host_token"]), 204)
    assert ok(create(api, key), 201)["game"]["id"] != first["game"]["id"]


def test_each_post_can_be_repeated(api):
    table = api.create(
        [HUMAN, OPEN, OPEN, BOT], KEY, {"rounds": 1, "rematch": True}, first_deal=QUICK_DEAL
    )

    def twice(tail, auth):
        key = new_key()
        first, repeat = (table.post(tail, auth, once=key) for _ in range(2))
        assert first.is_success
        assert (repeat.status_code, repeat.json()) == (first.status_code, first.json())
        assert is_repeat(repeat)

    twice("/seats", KEY)
    twice("/seats/1/token", KEY)
    twice("/start", table.host)
    ok(table.play(0, OUT_IN_ONE))
    twice("/rematch", table.tokens[0])


def test_a_repeated_removal_spares_the_seats_next_occupant(api):
    table = api.create([HUMAN, HUMAN, OPEN, BOT])

    def remove(seat=1):
        return api.delete(
            f"{table.path}/seats/{seat}", auth=table.host, headers={"Idempotency-Key": "k"}
        )

    ok(remove(), 204)
    table.join()
    assert (remove().status_code, is_repeat(remove())) == (204, True)
    assert table.view(1)["you"]["seat"] == 1
    assert code(remove(seat=0)) == "idempotency_key_reused"
    assert code(remove(seat=16)) == "not_found"


def test_a_request_with_no_effect_leaves_the_game_as_it_was(api):
    table = api.create(options={"rounds": 1}, first_deal=QUICK_DEAL)
    ok(table.play(0, OUT_IN_ONE))
    first, tag = ok(table.post("/rematch", table.tokens[0])), table.get().headers["ETag"]
    assert ok(table.post("/rematch", table.tokens[0], once="k")) == first
    assert table.get().headers["ETag"] == tag


def test_a_new_secret_locks_nobody_out_but_cannot_give_an_old_token_again(api, servers, redis):
    rotated = servers.instance(redis, secret_key="another-secret-0123456789").api
    key = new_key()
    created = ok(create(api, key, first_deal=QUICK_DEAL), 201)
    path, token = f"/v1/games/{created['game']['id']}", created["seat_tokens"][0]["token"]
    assert ok(rotated.get(path, auth=token))["you"]["seat"] == 0
    assert code(create(rotated, key, first_deal=QUICK_DEAL)) == "unauthorized"


def test_instances_with_no_secret_share_one_through_redis(servers, redis):
    first, second = (servers.instance(redis, secret_key=None) for _ in range(2))
    key = new_key()
    assert ok(create(first.api, key), 201) == ok(create(second.api, key), 201)
    check_redis(first.service.settings)
    assert "REDNINES_SECRET_KEY is not set" in first.log
