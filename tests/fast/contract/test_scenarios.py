import pytest

from tests.support import scenarios


@pytest.mark.parametrize("name", sorted(path.stem for path in scenarios.FOLDER.iterdir()))
def test_a_scenario_ends_as_its_name_says(api, name):
    scenarios.play_out(scenarios.create(api, name), name)
