"""Fit the standard bot's weights from nothing, and write them to its weights.py.

At each of the bot's choices in a seeded game, the best few steps are each played to the end of the
round on the same deal. The weights then move toward the steps that ended well, and the next batch
of games is played with the new weights.
"""

import argparse
import math
import random
import statistics
from collections.abc import Iterator, Sequence
from functools import partial
from operator import mul, sub
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm, trange

from rednines.bots import Bot, easy, standard
from rednines.bots import weights as weights_module
from rednines.bots.features import Features, features
from rednines.bots.knowledge import knowledge
from rednines.bots.standard import Judge, Weights
from rednines.bots.steps import Position, cards_laid, position_in, steps
from rednines.rules.round import Round, end_turn
from tests.tools.bots import Table, deal, lay_all, plain, play_out, positive, take_turn

# Each batch's share of the rounds. Early batches are small, because they play with poor weights.
BATCHES = (0.02, 0.08, 0.3, 0.6)
SEATS = {4: 86, 5: 4, 6: 4, 8: 4, 12: 2}  # percent of rounds
RIVALS = {"plain": 75, "standard": 15, "easy": 10}
SETS_ON_RESTART = 0.1
STEPS_TRIED = 4
STRAY = 0.05  # how often play goes on from a step other than the best, to meet new positions
# A lead of this many points makes a seat about e times as likely to win a four-round game.
POINTS_SCALE = 36

DESCENT_STEPS = 2000
SAMPLE = 512
LEARNING_RATE = 0.05
SHRINKAGE = 1e-6

HEADER = '''"""What each of the features in features.py is worth to the standard bot.

Written by `python -m tests.tools.fit_bots`. Features overlap, so a weight means little by itself.
"""

# The first weight applies while every rival has many cards, the second when one has a single card.
WEIGHTS: dict[str, tuple[float, float]] = {
'''


class Choice(NamedTuple):
    urgency: float
    features: list[list[float]]  # for each step, its features minus those of the first step
    rewards: list[float]  # for each step


def reward(scores: Sequence[int], seat: int) -> float:
    """Roughly the chance of winning a game after a round with these scores."""
    strengths = [math.exp((min(scores) - score) / POINTS_SCALE) for score in scores]
    return strengths[seat] / sum(strengths)


def after_step(round: Round, step: Position) -> Round:
    return lay_all(round, cards_laid(round, step)) if step.laid else end_turn(round)


def choices_in_a_round(weights: Weights, rng: random.Random) -> Iterator[Choice]:
    (seats,) = rng.choices(list(SEATS), list(SEATS.values()))
    (rival,) = rng.choices(list(RIVALS), list(RIVALS.values()))
    learner = partial(standard.play, weights=weights)
    bots: list[Bot] = [{"plain": plain, "standard": learner, "easy": easy.play}[rival]] * seats
    seat = rng.randrange(seats)
    bots[seat] = learner
    totals = [0] * seats
    round = deal(Table(seats, 1, rng.random() < SETS_ON_RESTART), f"fit:{rng.random()}", 1)
    while not round.is_over:
        known = knowledge(round, totals)
        if round.turn != seat:
            round = take_turn(round, bots[round.turn](known))
            continue
        found = steps(
            position_in(round), round.rules.sets_on_restart, standard.positions_per_turn(seats)
        )
        if len(found) > 1:
            judge = Judge(known, weights)
            found.sort(key=judge.value, reverse=True)
            if outsiders := found[STEPS_TRIED - 1 :]:
                found[STEPS_TRIED - 1 :] = [rng.choice(outsiders)]
            seen = [features(step, judge.odds) for step in found]
            yield Choice(
                judge.urgency,
                [list(map(sub, row, seen[0])) for row in seen],
                [reward(play_out(after_step(round, s), bots, totals), seat) for s in found],
            )
        round = after_step(round, rng.choice(found) if rng.random() < STRAY else found[0])


def gradient(choices: Sequence[Choice], base: list[float], slope: list[float]) -> list[float]:
    """Return the gradient of the mean reward, if steps are chosen in proportion to e ** value.

    A feature's weight is its base plus its slope times the urgency. The result lists the bases
    first, and then the slopes.
    """
    rows, pulls, urgent_pulls = [], [], []
    for urgency, seen, rewards in choices:
        values = [sum(map(mul, base, f)) + urgency * sum(map(mul, slope, f)) for f in seen]
        top = max(values)
        odds = [math.exp(value - top) for value in values]
        total = sum(odds)
        expected = sum(map(mul, odds, rewards)) / total
        # The first step's features are all 0.
        for step in range(1, len(seen)):
            pull = odds[step] / total * (rewards[step] - expected) / len(choices)
            rows.append(seen[step])
            pulls.append(pull)
            urgent_pulls.append(pull * urgency)
    columns = list(zip(*rows, strict=True))
    return [sum(map(mul, column, by)) for by in (pulls, urgent_pulls) for column in columns]


def fit(choices: Sequence[Choice], rng: random.Random, descent_steps: int) -> Weights:
    """Climb the gradient with Adam, in units of each feature's spread."""
    count = len(Features._fields)
    columns = zip(*(choice.features[1] for choice in choices), strict=True)
    spreads = [statistics.fmean(x * x for x in column) ** 0.5 or 1.0 for column in columns] * 2
    weights, drift, noise = ([0.0] * 2 * count for _ in range(3))
    for step in trange(descent_steps, desc="fitting", leave=False, disable=None):
        rate = LEARNING_RATE * min(1, 2 * (1 - step / descent_steps))
        pulls = gradient(rng.choices(choices, k=SAMPLE), weights[:count], weights[count:])
        for i, spread in enumerate(spreads):
            pull = pulls[i] / spread - SHRINKAGE * weights[i] * spread
            drift[i] += 0.1 * (pull - drift[i])
            noise[i] += 0.01 * (pull * pull - noise[i])
            size = (noise[i] / (1 - 0.99 ** (step + 1))) ** 0.5 + 1e-9
            weights[i] += rate * drift[i] / size / spread
    return {
        name: (round(weights[i], 3), round(weights[i] + weights[count + i], 3))
        for i, name in enumerate(Features._fields)
    }


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.tools.fit_bots", description=__doc__)
    parser.add_argument("--rounds", type=positive, default=50_000, help="to play (50000)")
    parser.add_argument("--steps", type=positive, default=DESCENT_STEPS, help="of each fit (2000)")
    parser.add_argument("--output", type=Path, default=Path(weights_module.__file__))
    args = parser.parse_args(argv)

    rng = random.Random(0)
    weights: Weights = dict.fromkeys(Features._fields, (0.0, 0.0))
    choices: list[Choice] = []
    for share in BATCHES:
        for _ in tqdm(range(math.ceil(args.rounds * share)), "playing", leave=False, disable=None):
            choices += choices_in_a_round(weights, rng)
        if choices:
            weights = fit(choices, rng, args.steps)
    rows = "".join(f'    "{name}": {pair},\n' for name, pair in weights.items())
    args.output.write_text(HEADER + rows + "}\n")
    print(f"Fitted to {len(choices)} choices, and wrote {args.output}")


if __name__ == "__main__":
    main()
