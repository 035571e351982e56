"""Some of the pinned Node tools, for a suite that should not wait for all of them to install."""

import json
import shutil

from tests.slow.contract.tools import OPENAPI, Node, run
from tests.support.programs import require


def install(folder, *names):
    require("node")
    for name in ("package-lock.json", ".npmrc", "openapi.json"):
        shutil.copy(OPENAPI / name, folder)
    manifest = json.loads((OPENAPI / "package.json").read_text())
    manifest["devDependencies"] = {name: manifest["devDependencies"][name] for name in names}
    (folder / "package.json").write_text(json.dumps(manifest))
    run(require("npm"), "install", "--prefer-offline", cwd=folder)
    return Node(folder)
