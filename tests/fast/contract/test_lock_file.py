import json

import pytest

from tests.support.servers import ROOT


@pytest.mark.parametrize(
    "folder",
    ["openapi", "tests/slow/sandbox/node", "tests/slow/sandbox/ruby", "tests/slow/sdk/app"],
)
def test_a_lock_file_names_no_registry(folder):
    packages = json.loads((ROOT / folder / "package-lock.json").read_text())["packages"]
    del packages[""]
    assert all("integrity" in one and "resolved" not in one for one in packages.values())
