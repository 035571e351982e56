"""`createGame` with a position, which needs no sandbox."""

import json

import pytest

from rednines.cli.main import main
from tests.support.client import BOT, HUMAN, OPEN, code, ok
from tests.support.notation import QUICK_DEAL, cards_to_lay, laid
from tests.support.servers import KEY, OTHER_KEY

HANDS = ("9H QS", "2C 3C", "4D", "5D 7D")


def position(hands=HANDS, scores=([],) * 16, pile="", **more):
    seats = [
        {"hand": hand.split(), "round_scores": own}
        for hand, own in zip(hands, scores, strict=False)
    ]
    return {"seats": seats, "pile": cards_to_lay(pile), **more}


def test_a_position_is_played_recorded_and_verified(api, tmp_path, capsys):
    given = position(scores=([12, 0], [0, 5], [7, 7], [9, 40]), pile="JD", turn=0)
    table = api.create([HUMAN, BOT, {"kind": "bot"}, BOT], position=given)
    game = table.view(0)
    assert [seat["score"] for seat in game["seats"]] == [12, 5, 14, 49]
    assert [game["round"][name] for name in ("number", "turn", "next_rank")] == [3, 0, 12]
    assert (game["you"]["hand"], game["round"]["pile"]) == (["9H", "QS"], laid("JD"))
    assert (game["fairness"]["preset"], game["sandbox"]) == (True, False)
    assert ok(table.play(0, "QS 9H"))["last_round"]["red_nine_finish"]
    table.finish()

    record = ok(table.get("/record", table.host))
    assert record["position"] == given | {"pile": laid("JD"), "last_to_lay": 3}
    assert list(map(len, record["deals"])) == [0, 0, 0, 4]

    def verify():
        (tmp_path / "record.json").write_text(json.dumps(record))
        return main(["verify", str(tmp_path / "record.json")]), capsys.readouterr().out

    status, said = verify()
    assert (status, "a position, and so knew the cards" in said) == (0, True)
    record["position"]["seats"][2]["hand"] = ["AD"]
    status, said = verify()
    assert (status, said.startswith("Not sound")) == (1, True)

    rematch = table.rematch(0).view(0)
    assert (rematch["round"]["number"], rematch["fairness"]["preset"]) == (1, False)


def test_a_position_waits_for_its_players_and_shows_no_card_until_then(api):
    table = api.create([HUMAN, OPEN, BOT, BOT], position=position())
    assert table.view(0)["you"]["hand"] == []
    assert table.join()["game"]["you"]["hand"] == ["2C", "3C"]


FOURTEEN = " ".join((*QUICK_DEAL[0], "AH"))
IMPOSSIBLE = [
    ({"seats": []}, "a hand for each seat"),
    (position(HANDS[:3]), "It has 3 seats, and the game has 4"),
    (position((*HANDS, "8D")), "It has 5 seats, and the game has 4"),
    (position((*HANDS[:3], "")), "Seat 3 has 0 cards"),
    (position((FOURTEEN, *HANDS[1:])), "Seat 0 has 14 cards"),
    (position((*HANDS[:3], "QS")), "take out QS"),
    (position((*HANDS[:3], "5D 5D")), "take out 5D"),
    (position(pile="4D"), "take out 4D"),
    (position(scores=([1], [1], [1], [])), "the same number of `round_scores`"),
    (position(scores=([1] * 4,) * 4), "none of the game's 4 rounds"),
    (position(turn=4), "`turn` is 4"),
    (position(last_to_lay=4), "`last_to_lay` is 4"),
    (position(pile="8C=7"), "only a red nine is wild"),
    (position(pile="9S=7"), "only a red nine is wild"),
]
MALFORMED = [
    ({}, "/position/seats"),
    ({"seats": [{}] * 4}, "/position/seats/0/hand"),
    (position(("1X", *HANDS[1:])), "/position/seats/0/hand/0"),
    (position(scores=([-1],) * 4), "/position/seats/0/round_scores/0"),
    (position(scores=([None],) * 4), "/position/seats/0/round_scores/0"),
    (position(scores=([1_000_001],) * 4), "/position/seats/0/round_scores/0"),
    (position(scores=([0] * 17,) * 4), "/position/seats/0/round_scores"),
    (position(turn=-1), "/position/turn"),
    (position(pile="9D=14"), "/position/pile/0/as_rank"),
    (position(pile="AS " * 209), "/position/pile"),
    (position(next_rank=5), "/position/next_rank"),
]


def refused(api, **fields):
    """Return the problem that refuses the request, after checking that no game was created."""
    newest = ok(api.get("/v1/games?limit=1", auth=OTHER_KEY))["games"]
    response = api.post("/v1/games", json={"seats": [HUMAN] * 4, **fields}, auth=OTHER_KEY)
    listed = ok(api.get("/v1/games?limit=1", auth=OTHER_KEY))["games"]
    assert [game["id"] for game in listed] == [game["id"] for game in newest]
    return code(response), response.json()


@pytest.mark.parametrize(("given", "cause"), IMPOSSIBLE, ids=[cause for _, cause in IMPOSSIBLE])
def test_an_impossible_position_is_refused_by_its_cause(shared_api, given, cause):
    refusal, problem = refused(shared_api, position=given)
    assert (refusal, cause in problem["detail"]) == ("impossible_deal", True), problem


@pytest.mark.parametrize(("given", "place"), MALFORMED, ids=[place for _, place in MALFORMED])
def test_a_malformed_position_is_refused_by_its_place(shared_api, given, place):
    refusal, problem = refused(shared_api, position=given)
    assert (refusal, problem["errors"][0]["pointer"]) == ("invalid_request", place)


def test_a_position_and_a_first_deal_exclude_each_other(api):
    refusal, problem = refused(api, position=position(), first_deal=QUICK_DEAL)
    assert (refusal, "not both" in problem["detail"]) == ("impossible_deal", True)


def test_a_larger_table_has_some_cards_twice(api):
    hands = ("AH", "AH", "2C", "3C", "4C")
    assert api.create([HUMAN] * 5, KEY, position=position(hands)).view(1)["you"]["hand"] == ["AH"]
    _, problem = refused(api, seats=[HUMAN] * 5, position=position((*hands[:4], "3C")))
    assert problem["params"]["extra"] == "3C"


@pytest.mark.parametrize("given", [given for given, _ in IMPOSSIBLE])
def test_a_malformed_idempotency_key_is_told_before_an_impossible_position(api, given):
    body = {"seats": [HUMAN] * 4, "position": given}
    answer = api.post("/v1/games", json=body, headers={"Idempotency-Key": "two words"})
    assert code(answer) == "invalid_request"
