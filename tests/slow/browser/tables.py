"""Sandbox games for the browser tests. Their clocks stand still, and their next turns are known."""

from tests.support.client import BOT, ok
from tests.support.notation import QUICK_DEAL, cards_to_lay, hands
from tests.support.servers import SANDBOX_KEY

SEED = "07" * 32
FROZEN_TIME = "2030-01-01T12:00:00Z"
PEOPLE = [{"name": name} for name in ("Ann", "Bo", "Cy", "Di")]
ANN_AND_BOTS = [PEOPLE[0], BOT, BOT, BOT]
# The games that the page creates are anonymous, and anonymous games have these options by default.
OPEN_HOUSE = {"spectators": True, "public_join": True, "rematch": True, "sealed": False}

# Seat 0 holds 7S 8S and a red nine, a set of threes, and no four.
RUN_DEAL = hands(
    "AS 3S 3H 3D 5S 5H 7S 8S 9H JS JH KS KH",
    "AH AD AC 2S 2H 2D 2C 3C 4S 4H 4D 4C 5D",
    "5C 6S 6H 6D 6C 7H 7D 7C 8H 8D 8C 9S 9C",
    "9D TS TH TD TC JD JC QS QH QD QC KD KC",
)


def create(api, seats, options, **fields):
    """The seed fixes the later rounds too, so that no test depends on the luck of a deal."""
    fields |= {"frozen_time": FROZEN_TIME, "seed": SEED}
    return api.create(seats, SANDBOX_KEY, OPEN_HOUSE | options, **fields)


def game(api, seats=PEOPLE, deal=QUICK_DEAL, **options):
    return create(api, seats, options, first_deal=deal)


def position(api, pile, *held, seats=PEOPLE, **options):
    """Create a game from a position, with seat 0 on turn."""
    start = {"seats": [{"hand": hand} for hand in hands(*held)], "pile": cards_to_lay(pile)}
    return create(api, seats, options, position=start)


def waiting_room(api, seats=PEOPLE, deal=QUICK_DEAL, **options):
    """A table of friends, whose host has seat 0."""
    options = {"auto_start": False, "players_manage": True} | options
    return create(api, seats, options, first_deal=deal, host_seat=0)


def hosted_game(api, seats=PEOPLE, deal=QUICK_DEAL, **options):
    table = waiting_room(api, seats, deal, **options)
    table.manage("/start")
    return table


def a_pass_and_then_another(api):
    """After Ann's pass the bots play at once, and leave her nothing to lay again."""
    held = ("2S KS", "6H QH", "8C 8D", "JH JD")
    return position(api, "5C", *held, seats=ANN_AND_BOTS)


def crowded_game(api, name="Maximiliane of table {}"):
    """Sixteen long names that begin alike. Seats 0 and 2 are away, and seat 3 was removed."""
    seats = [{"name": name.format(number)} for number in range(16)]
    table = hosted_game(api, seats, deal=None, turn_seconds=60)
    for seat in (0, 2):
        ok(table.post(f"/seats/{seat}/away", table.tokens[seat]))
    ok(table.leave(3, table.host), 204)
    return table


def sandbox(table, route, **body):
    answer = table.api.post(f"/v1/sandbox/games/{table.id}/{route}", json=body, auth=table.host)
    assert answer.is_success, answer.text


def let_pass(table, seconds):
    sandbox(table, "clock", seconds=seconds)


def play_to_the_end(table):
    sandbox(table, "autoplay", until="game_end")
    return table.view()


def turns_of(table, seat=0):
    """What the seat has done: the cards of each play, or "pass"."""
    return [
        " ".join(laid["card"] for laid in event.get("cards") or ()) or "pass"
        for event in table.events()
        if event["type"] in ("cards_played", "passed") and event["seat"] == seat
    ]


def address(table):
    return f"{str(table.api.base_url).rstrip('/')}/play#game={table.id}"
