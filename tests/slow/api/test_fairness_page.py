"""The shell sample of the page on fairness works."""

import pytest

from tests.support.client import BOT, HUMAN
from tests.support.manual import sample, shell
from tests.support.programs import require


@pytest.mark.samples
def test_the_fairness_page_adds_entropy(api, instance, tmp_path):
    for program in ("curl", "jq", "openssl"):
        require(program)
    table = api.create([HUMAN, BOT, BOT, BOT], options={"auto_start": False})
    variables = {"API": f"{instance.url}/v1", "GAME": table.id, "TOKEN": table.tokens[0]}
    shell(sample("fairness.md", "Adding entropy", "sh"), tmp_path, **variables)
    fairness = table.view()["fairness"]
    for name in ("commitment", "entropy"):
        assert fairness[name] == (tmp_path / name).read_text().strip() != ""
