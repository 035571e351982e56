import pytest

from tests.support.manual import sample


@pytest.mark.samples
def test_the_sample_of_a_test_passes(api, clock):
    names = {}
    exec(sample("contributing.md", "Writing a test in the first tier", "python"), names)
    names["test_a_turn_times_out_at_its_deadline"](api, clock)
