"""Whatever its players do, a tenant's game of one round ends in time, and is paid rightly."""

import pytest

from tests.fast.table.staked import EXPECTED, search


@pytest.mark.parametrize("batch", range(4))
def test_games_of_one_round(batch):
    assert search(f"short {batch}", 500, sizes=[4, 4, 4, 4, 5], rounds=[1]).keys() == EXPECTED
