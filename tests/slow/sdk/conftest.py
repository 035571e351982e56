import shutil

import pytest

from tests.slow.contract.node import install
from tests.slow.contract.tools import OPENAPI, run
from tests.support.programs import require
from tests.support.servers import ROOT

SDK = "service/rednines/web/sdk"
TOOLS = ("@types/node", "openapi-typescript", "typescript")


@pytest.fixture(scope="session")
def node(tmp_path_factory):
    """Only the pinned tools that the SDK needs, since the rest take long to install."""
    return install(tmp_path_factory.mktemp("node"), *TOOLS)


@pytest.fixture(scope="session")
def project(node, tmp_path_factory):
    """A user's project, with the packed SDK installed. Packing it runs strict tsc on it."""
    npm = require("npm")
    checkout, folder = tmp_path_factory.mktemp("checkout"), tmp_path_factory.mktemp("project")
    shutil.copytree(ROOT / SDK, checkout / SDK)
    (checkout / "openapi").symlink_to(node.folder)
    run(npm, "pack", "--pack-destination", folder, cwd=checkout / SDK)
    shutil.copytree(ROOT / "tests/slow/sdk/project", folder, dirs_exist_ok=True)
    shutil.copy(OPENAPI / ".npmrc", folder)
    run(npm, "install", "--offline", *folder.glob("*.tgz"), cwd=folder)
    return folder
