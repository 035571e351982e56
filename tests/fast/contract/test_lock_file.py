import json

from tests.support.servers import ROOT


def test_the_lock_file_names_no_registry():
    packages = json.loads((ROOT / "openapi/package-lock.json").read_text())["packages"]
    del packages[""]
    assert all("integrity" in one and "resolved" not in one for one in packages.values())
