import struct
from collections import Counter
from itertools import pairwise
from socket import SO_LINGER, SOL_SOCKET
from threading import Event

import pytest

from tests.fast.harness.timeline import DAY
from tests.support.client import BOT, HUMAN, OPEN, ok
from tests.support.matches import quick_game, quick_table
from tests.support.metrics import metric
from tests.support.notation import OUT_IN_ONE
from tests.support.receiver import ALL_TYPES, DEFAULT_TYPES, owed, webhooks
from tests.support.servers import KEY, OTHER_KEY
from tests.support.topologies import Certificates
from tests.support.waiting import wait_until

ONE_ROUND = {"rounds": 1}
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
NO_COUNTS = {"rate_limits": "off"}  # Rate limit counters would leave keys in Redis.


def wait_for_empty_outbox(api):
    api.wait_until(lambda: metric(api, "webhook_backlog") == 0, "the outbox to empty")


def test_each_endpoint_gets_its_own_tenants_events_of_its_own_types(servers, redis):
    usual, turns, everything, other = (servers.receiver() for _ in range(4))
    endpoints = webhooks(
        usual.endpoint(),
        turns.endpoint(types=["turn_started"]),
        everything.endpoint(types=ALL_TYPES),
        other.endpoint("zenith"),
    )
    api = servers.instance(redis, webhooks=endpoints).api
    seats = [{"name": "Ann", "external_id": "u1"}, BOT, OPEN, BOT]
    table = api.create(seats, KEY, {"rounds": 2}, metadata={"table": "t7 ♥"})
    table.join(KEY)
    table.finish()
    abandoned = api.create([HUMAN, BOT, BOT, BOT], KEY)
    ok(abandoned.leave(0), 204)
    theirs, anonymous = quick_game(api, OTHER_KEY), quick_game(api, None)
    wait_for_empty_outbox(api)

    log = table.events()
    assert {event["seat"] for event in log if event["type"] == "turn_started"} == {0, 1, 2, 3}
    assert usual.events_of(table) == owed(log, DEFAULT_TYPES)
    assert turns.events_of(table) == owed(log, ["turn_started"], humans=[0, 2])
    assert everything.events_of(table) == owed(log, ALL_TYPES, humans=[0, 2])
    assert [one["type"] for one in usual.events_of(abandoned)] == ["game_started", "game_abandoned"]
    assert other.events_of(theirs) == owed(theirs.events(), DEFAULT_TYPES)
    assert other.attempts == other.attempts_for(theirs)
    for receiver in (usual, turns, everything):
        assert not receiver.attempts_for(theirs) + receiver.attempts_for(anonymous)
    ids = Counter(one.id for receiver in (usual, turns, everything) for one in receiver.attempts)
    assert set(ids.values()) == {1}

    last = usual.attempts_for(table)[-1]
    assert (last.path, last.headers["content-type"]) == ("/hook?from=nines", "application/json")
    assert (last.body["type"], last.body["timestamp"]) == ("game_finished", log[-1]["at"])
    assert last.body["data"]["metadata"] == {"table": "t7 ♥"}
    assert last.raw.isascii()
    ann = {"seat": 0, "kind": "human", "external_id": "u1", "left": False}
    ann |= {"away": False, "timeouts": 0, "away_turns": 0, "erased": False, "forfeited": False}
    ann |= {name: table.view()["seats"][0][name] for name in ("place", "score")}
    assert ann["place"]
    assert last.body["data"]["seats"][0] == ann
    with pytest.raises(AssertionError):
        last.verified(other.secret)


def test_a_webhooks_seats_have_their_scores_however_the_game_ends(servers, redis, clock):
    receiver = servers.receiver()
    api = servers.instance(redis, webhooks=webhooks(receiver.endpoint(types=ALL_TYPES))).api

    def scores_sent(table):
        clock.run_jobs()
        return [seat["score"] for seat in receiver.attempts_for(table)[-1].body["data"]["seats"]]

    assert scores_sent(api.create([OPEN] * 4, KEY)) == [0] * 4
    finished, deserted = (quick_table(api, options={"rounds": 2}) for _ in "ab")
    for table in (finished, deserted):
        first_round = [seat["score"] for seat in ok(table.play(0, OUT_IN_ONE))["seats"]]
        assert scores_sent(table) == first_round != [0] * 4
    finished.finish()
    assert scores_sent(finished) == finished.events()[-1]["scores"] != first_round
    deserted.manage("/pause")  # or the bots that take over could finish the round
    for seat in (1, 2, 3):
        ok(deserted.leave(seat), 204)
    assert scores_sent(deserted) == first_round
    assert receiver.events_of(deserted)[-1]["type"] == "game_abandoned"


def test_deliveries_are_complete_and_in_order_after_failures_and_a_killed_sender(
    servers, redis, clock
):
    is_held, is_killed = Event(), Event()

    def answer(handler):
        if len(receiver.attempts) == 1:
            return 500
        if len(receiver.attempts) == 4:
            is_held.set()
            is_killed.wait(60)
            return None
        return 200

    receiver = servers.receiver(answer)
    settings = {"webhooks": webhooks(receiver.endpoint(types=ALL_TYPES))}
    sender = servers.instance(redis, **settings)
    table = sender.api.create([HUMAN, BOT, BOT, BOT], KEY, ONE_ROUND)
    clock.run_jobs()
    clock.skip(2.4)
    clock.run_jobs(wait=False)
    assert is_held.wait(60)
    sender.stop()  # This interrupts the attempt, and leaves the delivery claimed.
    is_killed.set()

    # Two workers, which must not overtake each other.
    one, _other = (servers.instance(redis, **settings) for _ in range(2))
    table = table.through(one.api)
    table.finish()

    events = owed(table.events(), ALL_TYPES, humans=[0])
    receiver.wait_for(table, events)
    first, second, *_ = receiver.attempts
    assert (second.id, second.raw) == (first.id, first.raw)
    cut_short, repeated = receiver.attempts[3:5]
    assert (repeated.id, round(repeated.at - cut_short.at, 3)) == (cut_short.id, 15)
    assert len(receiver.attempts) == len(events) + 2


def test_retries_follow_the_schedule_and_then_the_delivery_is_given_up(servers, redis, clock):
    receiver = servers.receiver(lambda handler: 500)
    api = servers.instance(redis, webhooks=webhooks(receiver.endpoint())).api
    api.create(key=KEY).manage("/pause")

    clock.advance(2 * DAY)

    schedule = (2, 10, 30, 120, 600, 1800, 3600, 7200, 14400, 28800, 30000)
    for seconds, (earlier, later) in zip(schedule, pairwise(receiver.attempts), strict=True):
        assert seconds * 1000 <= round((later.at - earlier.at) * 1000) <= seconds * 1200
    assert (metric(api, "webhook_backlog"), metric(api, "webhook_failed")) == (0, 1)


def test_a_sender_that_has_lost_its_claim_sends_no_more(servers, redis, clock):
    gate = Event()

    def hold_the_first(handler):
        if handler.attempt is receiver.attempts[0]:
            gate.wait(60)
        return 204

    receiver = servers.receiver(hold_the_first)
    api = servers.instance(redis, webhooks=webhooks(receiver.endpoint(types=ALL_TYPES))).api
    table = api.create(key=KEY)
    events = table.events()
    clock.run_jobs(wait=False)
    wait_until(lambda: receiver.attempts, "the first attempt")

    clock.skip(15)  # The sender stalls for its whole lease.
    clock.run_jobs(wait=False)
    wait_until(lambda: metric(api, "webhook_backlog") == 0, "the next claim to be served")
    gate.set()
    clock.run_jobs()

    assert [one.event for one in receiver.attempts_for(table)] == [events[0], *events]


def test_a_redirect_is_a_failure_and_is_not_followed(servers, redis, clock):
    elsewhere = servers.receiver()

    def redirect(handler):
        handler.send_response(307)
        handler.send_header("Location", elsewhere.url)
        handler.end_headers()

    receiver = servers.receiver(redirect)
    instance = servers.instance(
        redis, webhooks=webhooks(receiver.endpoint()), webhook_retry_seconds=1
    )
    instance.api.create(key=KEY)

    clock.advance(1.2)
    assert metric(instance.api, "webhook_failed") == 1
    assert (len(receiver.attempts), elsewhere.connections) == (2, 0)
    assert "status 307" in instance.log


def _flooding(start, filling):
    def answer(handler):
        handler.wfile.write(start)
        while not handler.server.stopped.is_set():
            handler.wfile.write(filling * 10_000)

    return answer


def test_bad_receivers_delay_no_play_and_no_other_endpoint(servers, redis, clock, down):
    gate = Event()
    silent = servers.receiver(lambda handler: gate.wait(60) and 204)
    good = servers.receiver(wait_until=wait_until)
    endless = [
        servers.receiver(_flooding(b"", b"HTTP/1.1 100 Continue\r\n\r\n")),
        servers.receiver(_flooding(CHUNKED, b"1\r\nz\r\n")),
        servers.receiver(_flooding(CHUNKED + b"0\r\n", b"X-Trailer: z\r\n")),
    ]
    endpoints = webhooks(
        silent.endpoint(),
        *(one.endpoint(types=["round_ended", "game_finished"]) for one in endless),
        down.endpoint(),
        good.endpoint(),
    )
    instance = servers.instance(redis, webhooks=endpoints)
    # More games than a worker serves at once for one endpoint.
    for _ in range(33):
        instance.api.create(key=KEY)
    clock.run_jobs(wait=False)
    wait_until(lambda: len(silent.attempts) >= 32, "the receiver to be busy")

    table = quick_game(instance.api)
    clock.run_jobs(wait=False)
    good.wait_for(table, owed(table.events(), DEFAULT_TYPES))

    wait_until(lambda: all(one.attempts for one in endless), "the endless answers")
    assert len(silent.attempts) == 32
    gate.set()
    clock.run_jobs()
    assert silent.events_of(table) == good.events_of(table)
    assert "ConnectionRefusedError" in instance.log


def test_endless_informational_answers_are_a_failure(servers, redis, clock):
    receiver = servers.receiver(_flooding(b"", b"HTTP/1.1 100 Continue\r\n\r\n"))
    instance = servers.instance(redis, webhooks=webhooks(receiver.endpoint()))
    instance.api.create(key=KEY)
    clock.run_jobs()

    assert metric(instance.api, "webhook_attempts_total", outcome="failure") == 1
    assert "AnswerTooLong" in instance.log


@pytest.mark.parametrize(
    ("start", "filling"),
    [(b"", b"1\r\nz\r\n"), (b"0\r\n", b"X-Trailer: z\r\n")],
    ids=["chunks", "trailers"],
)
def test_an_endless_body_after_a_200_does_not_count(servers, redis, start, filling, clock):
    receiver = servers.receiver(_flooding(CHUNKED + start, filling))
    api = servers.instance(redis, webhooks=webhooks(receiver.endpoint())).api
    table = quick_game(api)
    clock.run_jobs()

    assert [one.event for one in receiver.attempts] == owed(table.events(), DEFAULT_TYPES)
    assert metric(api, "webhook_backlog") == 0


def test_a_burst_is_delivered_once_and_over_few_connections(servers, redis):
    receiver = servers.receiver()
    api = servers.instance(redis, webhooks=webhooks(receiver.endpoint())).api
    tables = [quick_game(api) for _ in range(60)]
    assert metric(api, "webhook_backlog") == 60
    wait_for_empty_outbox(api)

    for table in tables:
        assert receiver.events_of(table) == owed(table.events(), DEFAULT_TYPES)
    assert metric(api, "webhook_attempts_total", outcome="success") == len(receiver.attempts) == 180
    assert receiver.connections <= 32


def test_a_connection_that_the_receiver_has_closed_costs_no_attempt(servers, redis):
    def accept_and_close(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")

    receiver = servers.receiver(accept_and_close)
    api = servers.instance(redis, webhooks=webhooks(receiver.endpoint())).api
    quick_game(api)
    wait_for_empty_outbox(api)

    assert len(receiver.attempts) == receiver.connections == 3
    assert metric(api, "webhook_attempts_total", outcome="failure") == 0


@pytest.mark.parametrize("reset", [False, True])
def test_a_kept_connection_that_closes_under_a_webhook_costs_no_attempt(servers, redis, reset):
    def accept_one_on_each_connection(handler):
        if not hasattr(handler, "has_answered"):
            handler.has_answered = True
            return 204
        if reset:
            handler.connection.setsockopt(SOL_SOCKET, SO_LINGER, struct.pack("ii", 1, 0))
            handler.connection.close()
        return None

    receiver = servers.receiver(accept_one_on_each_connection)
    api = servers.instance(redis, webhooks=webhooks(receiver.endpoint())).api
    table = quick_game(api)
    wait_for_empty_outbox(api)

    assert receiver.events_of(table) == owed(table.events(), DEFAULT_TYPES)
    assert len(receiver.attempts) > len(receiver.accepted) == 3
    assert metric(api, "webhook_attempts_total", outcome="failure") == 0


def test_a_new_connection_that_closes_under_a_webhook_costs_an_attempt(servers, redis):
    receiver = servers.receiver(lambda handler: 204 if len(receiver.attempts) > 1 else None)
    api = servers.instance(redis, webhooks=webhooks(receiver.endpoint())).api
    quick_game(api)
    wait_for_empty_outbox(api)

    assert len(receiver.attempts) == 4
    assert metric(api, "webhook_attempts_total", outcome="failure") == 1


def test_https_needs_a_certificate_that_is_trusted(servers, redis, trusted):
    unknown = Certificates(servers.folder("tls"))
    good, bad = (servers.receiver(certificate=one.issued) for one in (trusted, unknown))
    instance = servers.instance(redis, webhooks=webhooks(good.endpoint(), bad.endpoint()))
    table = quick_game(instance.api)

    good.wait_for(table, owed(table.events(), DEFAULT_TYPES))
    assert "SSLCertVerificationError" in instance.log
    assert not bad.attempts


def test_a_player_who_is_erased_is_in_no_later_delivery(servers, redis, clock):
    gate = Event()
    receiver = servers.receiver(lambda handler: gate.wait(60) and 204)
    api = servers.instance(redis, webhooks=webhooks(receiver.endpoint(types=ALL_TYPES))).api
    table = api.create([{"external_id": "user-42"}, HUMAN, BOT, BOT], KEY)
    clock.run_jobs(wait=False)
    wait_until(lambda: receiver.attempts, "the first delivery")

    ok(table.leave(0, KEY, erase="true"), 204)
    gate.set()
    wait_for_empty_outbox(api)

    first, *later = (b"user-42" in one.raw for one in receiver.attempts)
    assert (first, set(later)) == (True, {False})


def test_deleting_a_game_cancels_its_deliveries_and_leaves_nothing(servers, redis, clock):
    gate = Event()
    failing = servers.receiver(lambda handler: 500)
    busy = servers.receiver(lambda handler: gate.wait(60) and 204)
    endpoints = webhooks(failing.endpoint(types=ALL_TYPES), busy.endpoint())
    instance = servers.instance(redis, webhooks=endpoints, webhook_retry_seconds=1, **NO_COUNTS)
    api = instance.api
    table = quick_game(api)

    def failures():
        clock.run_jobs(wait=False)
        return instance.log.count("status 500")

    wait_until(failures, "the first attempt")
    clock.skip(1.2)
    wait_until(lambda: failures() == 3, "the retry, and an attempt at the next event")
    wait_until(lambda: metric(api, "webhook_failed") and busy.attempts, "a delivery to fail")
    assert metric(api, "webhook_backlog") == 2

    ok(api.delete(table.path, auth=KEY), 204)
    assert redis.contents() == ""
    gate.set()

    clock.advance(DAY)
    assert len(failing.attempts) == 3
    assert {one.body["type"] for one in busy.attempts_for(table)} == {"game_started"}
    assert table.id not in redis.contents()


def test_a_delivery_that_is_given_up_is_listed_and_can_be_sent_again(servers, redis, rednines):
    refused = {"game_started", "round_ended"}
    receiver = servers.receiver(lambda one: 503 if one.attempt.body["type"] in refused else 200)
    endpoints = webhooks(receiver.endpoint())
    api = servers.instance(redis, webhooks=endpoints, webhook_retry_seconds="1,1").api
    table, other = quick_game(api), quick_game(api)
    wait_for_empty_outbox(api)

    def command(*arguments, status=0, endpoints=endpoints):
        result = rednines("webhooks", *arguments, webhooks=endpoints, redis_url=redis.url)
        assert result.returncode == status, result.stderr
        return (result.stdout or result.stderr).splitlines()

    attempts = Counter(one.id for one in receiver.attempts_for(table))
    assert list(attempts.values()) == [3, 3, 1]
    started, ended, _ = attempts
    assert metric(api, "webhook_failed") == 4
    listed = [line.split("  ") for line in command() if table.id in line]
    host, state = f"127.0.0.1:{receiver.port}", ("given up", "attempt 3: status 503")
    assert [[line[0], *line[2:]] for line in listed] == [
        [started, "acme", "game_started", host, *state],
        [ended, "acme", "round_ended", host, *state],
    ]

    first, second = command("resend", table.id, status=1)
    assert [line.split("  ")[-2:] for line in (first, second)] == [
        ["given up", "attempt 6: status 503"]
    ] * 2
    assert "not configured" in command("resend", started, status=1, endpoints=None)[0]
    assert "No failed delivery matches" in command("resend", "msg_1", status=2)[0]

    refused.clear()
    (line,) = command("resend", ended)
    assert line.endswith("delivered")
    assert (receiver.accepted[-1].id, metric(api, "webhook_failed")) == (ended, 3)
    assert len(command("resend", receiver.attempts_for(other)[0].id)) == 2
    assert len(command("resend")) == 1
    assert receiver.events_of(table) == owed(table.events(), DEFAULT_TYPES)[::-1]
    *earlier, finished = owed(other.events(), DEFAULT_TYPES)
    assert receiver.events_of(other) == [finished, *earlier]
    assert command() == ["No delivery has failed."]
    assert metric(api, "webhook_failed") == 0


def test_an_instance_that_lacks_an_endpoint_leaves_its_deliveries_for_one_that_has_it(
    servers, redis, clock, down
):
    new = servers.instance(redis, webhooks=webhooks(down.endpoint()))
    table = quick_game(new.api)
    events = owed(table.events(), DEFAULT_TYPES)
    clock.run_jobs()
    assert "ConnectionRefusedError" in new.log
    new.stop()
    (outbox,) = redis.client.keys("*:outbox")
    dues = set()

    def is_put_off_again():
        dues.update(due for _, due in redis.client.zrange(outbox, 0, 0, withscores=True))
        return len(dues) >= 4

    servers.instance(redis)
    clock.advance_until(is_put_off_again, "the old instance to put the delivery off")
    receiver = servers.run(down)
    new.start()

    receiver.wait_for(table, events)


def test_the_deliveries_of_a_removed_endpoint_are_dropped_when_retries_would_end(
    servers, redis, clock
):
    receiver = servers.receiver(lambda handler: 500)
    old = servers.instance(redis, webhooks=webhooks(receiver.endpoint()), **NO_COUNTS)
    table = quick_game(old.api)
    clock.run_jobs()
    assert "status 500" in old.log
    assert metric(old.api, "webhook_backlog") == 1
    old.stop()

    new = servers.instance(redis, webhook_retry_seconds=1, **NO_COUNTS)
    clock.advance(4.999)  # An endpoint gets at least 5 s to reach every worker.
    assert metric(new.api, "webhook_backlog") == 1
    clock.advance(0.5)

    assert metric(new.api, "webhook_backlog") == 0
    assert "webhooks dropped" in new.log
    ok(new.api.delete(table.path, auth=KEY), 204)
    assert redis.contents() == ""
