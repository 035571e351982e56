"""Play seeded games between bots, with no server, and report win rates and the time per turn.

One seat has the first player of a match, and every other seat has the second.
"""

import argparse
import hashlib
import statistics
import time
from array import array
from collections.abc import Sequence
from typing import NamedTuple

from tqdm import tqdm

from rednines.bots import LEVELS, Bot
from rednines.bots.knowledge import Knowledge, knowledge
from rednines.rules.cards import Laid
from rednines.rules.deal import MAX_ROUNDS, MAX_SEATS, MIN_SEATS, shuffled_deal
from rednines.rules.house_rules import HouseRules
from rednines.rules.plain import plain_play
from rednines.rules.round import Round, end_turn, lay, start_round
from rednines.rules.scoring import score_round

Z_95 = 1.96


def plain(known: Knowledge) -> tuple[Laid, ...]:
    return plain_play(known.round)


PLAYERS: dict[str, Bot] = {**LEVELS, "plain": plain}


class Table(NamedTuple):
    seats: int
    rounds: int
    sets_on_restart: bool = False


class Timed:
    """Wraps a bot and records each turn's CPU time, which other programs' load does not affect."""

    def __init__(self, bot: Bot) -> None:
        self.bot = bot
        self.micros = array("f")

    def __call__(self, known: Knowledge) -> Sequence[Laid]:
        started = time.thread_time_ns()
        cards = self.bot(known)
        self.micros.append((time.thread_time_ns() - started) / 1000)
        return cards


def deal(table: Table, seed: str, number: int) -> Round:
    secret = hashlib.sha256(seed.encode()).hexdigest()
    hands = shuffled_deal(secret, "", table.seats, number)
    return start_round(
        number, hands, HouseRules(table.rounds, sets_on_restart=table.sets_on_restart)
    )


def lay_all(round: Round, cards: Sequence[Laid]) -> Round:
    for card, as_rank in cards:
        round = lay(round, card, as_rank)
    return round


def take_turn(round: Round, cards: Sequence[Laid]) -> Round:
    """The rules referee every turn, so an illegal one raises a Refusal."""
    round = lay_all(round, cards)
    return round if round.is_over else end_turn(round)


def play_out(round: Round, bots: Sequence[Bot], totals: Sequence[int]) -> list[int]:
    """Play the round to its end, and return the new totals."""
    while not round.is_over:
        round = take_turn(round, bots[round.turn](knowledge(round, totals)))
    hands = score_round(round).hands
    return [total + hand.score for total, hand in zip(totals, hands, strict=True)]


def share_of_win(player: Bot, rival: Bot, table: Table, seed: str, game: int) -> float:
    """Play one game and return the player's share of the win, which is split in a tie.

    The player takes the next seat with each game.
    """
    seat = game % table.seats
    bots = [player if other == seat else rival for other in range(table.seats)]
    totals = [0] * table.seats
    for number in range(1, table.rounds + 1):
        totals = play_out(deal(table, f"{seed}:{game}", number), bots, totals)
    best = [seat for seat, total in enumerate(totals) if total == min(totals)]
    return 1 / len(best) if seat in best else 0.0


def interval(rate: float, games: int) -> tuple[float, float]:
    """Wilson's 95 % interval. Split ties vary less than wins, so it errs on the wide side."""
    pull = Z_95**2 / games
    middle = (rate + pull / 2) / (1 + pull)
    margin = Z_95 * ((rate * (1 - rate) + pull / 4) / games) ** 0.5 / (1 + pull)
    return max(middle - margin, 0.0), min(middle + margin, 1.0)


def report(name: str, rival: str, table: Table, seed: str, games: int) -> str:
    title = f"{name} against {table.seats - 1} {rival}"
    player = Timed(PLAYERS[name])
    rate = statistics.fmean(
        share_of_win(player, PLAYERS[rival], table, seed, game)
        for game in tqdm(range(games), desc=title, unit="game", leave=False, disable=None)
    )
    low, high = interval(rate, games)
    micros = sorted(player.micros) or [0.0]
    return (
        f"{title}: wins {rate:.1%} of {games} games "
        f"(95% interval {low:.1%} to {high:.1%}, chance {1 / table.seats:.1%})\n"
        f"  microseconds a turn: mean {statistics.fmean(micros):.0f}, "
        f"p99 {micros[len(micros) * 99 // 100]:.0f}, max {micros[-1]:.0f}"
    )


def match(text: str) -> tuple[str, str]:
    name, _, rival = text.partition(":")
    if name not in PLAYERS or rival not in PLAYERS:
        raise argparse.ArgumentTypeError(f"give PLAYER:RIVAL, each one of {', '.join(PLAYERS)}")
    return name, rival


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("give 1 or more")
    return int(text)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.tools.bots", description=__doc__)
    parser.add_argument(
        "matches",
        nargs="*",
        type=match,
        default=[("standard", "plain"), ("standard", "easy"), ("easy", "plain")],
        metavar="PLAYER:RIVAL",
        help=f"each one of {', '.join(PLAYERS)} (default: each against the weaker ones)",
    )
    parser.add_argument("--games", type=positive, default=4000, help="in each match (4000)")
    parser.add_argument(
        "--seats",
        type=int,
        choices=range(MIN_SEATS, MAX_SEATS + 1),
        default=MIN_SEATS,
        metavar="N",
        help=f"{MIN_SEATS} to {MAX_SEATS} ({MIN_SEATS})",
    )
    parser.add_argument(
        "--rounds",
        type=int,
        choices=range(1, MAX_ROUNDS + 1),
        metavar="N",
        help="in each game (one per seat)",
    )
    parser.add_argument("--sets-on-restart", action="store_true", help="play that house rule")
    parser.add_argument("--seed", default="match", help="any text; the same gives the same deals")
    args = parser.parse_args(argv)
    table = Table(args.seats, args.rounds or args.seats, args.sets_on_restart)
    for name, rival in args.matches:
        print(report(name, rival, table, args.seed, args.games), flush=True)


if __name__ == "__main__":
    main()
