import shutil

import pytest

from tests.slow.contract.recorded import record
from tests.slow.contract.tools import OPENAPI, Node, run
from tests.support.programs import require


@pytest.fixture(scope="session")
def node(tmp_path_factory):
    """The pinned Node tools, installed outside the checkout."""
    require("node")
    folder = tmp_path_factory.mktemp("node")
    for name in ("package.json", "package-lock.json", ".npmrc", "openapi.json", "postman.js"):
        shutil.copy(OPENAPI / name, folder)
    run(require("npm"), "ci", "--prefer-offline", cwd=folder)
    return Node(folder)


@pytest.fixture(scope="session")
def recorded(api):
    return record(api)
