import shutil

import pytest

from tests.slow.browser.conftest import browser, visit  # noqa: F401 (They are fixtures.)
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
def package(node, tmp_path_factory):
    """The SDK's npm tarball. `npm pack` also checks the SDK with strict tsc."""
    npm = require("npm")
    checkout, folder = tmp_path_factory.mktemp("checkout"), tmp_path_factory.mktemp("package")
    shutil.copytree(ROOT / SDK, checkout / SDK)
    (checkout / "openapi").symlink_to(node.folder)
    run(npm, "pack", "--pack-destination", folder, cwd=checkout / SDK)
    (archive,) = folder.glob("*.tgz")
    return archive


@pytest.fixture(scope="session")
def project(package, tmp_path_factory):
    """A user's project, with the packed SDK installed."""
    folder = tmp_path_factory.mktemp("project")
    shutil.copytree(ROOT / "tests/slow/sdk/project", folder, dirs_exist_ok=True)
    shutil.copy(OPENAPI / ".npmrc", folder)
    run(require("npm"), "install", "--offline", package, cwd=folder)
    return folder
