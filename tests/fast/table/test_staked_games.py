"""Whatever its players do, a tenant's longer game ends in time, and is paid rightly."""

import pytest

from tests.fast.table.staked import EXPECTED, search


@pytest.mark.parametrize("batch", range(2))
def test_games_of_two_rounds(batch):
    assert search(f"long {batch}", 400, sizes=[4, 4, 4, 5, 6], rounds=[2]).keys() == EXPECTED


@pytest.mark.parametrize(("sizes", "rounds"), [([7, 9, 16], [1]), ([4], [4, 6])])
def test_large_games(sizes, rounds):
    seen = search(f"large {sizes}", 50, sizes, rounds)
    assert seen.keys() >= {"completed with places", "absent", "left", "wait used up"}
