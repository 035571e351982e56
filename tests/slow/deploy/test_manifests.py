"""Compose's and Kubernetes's files are valid, and their secrets are private."""

import re
import stat

import pytest
import yaml

from tests.slow.deploy.shipped import DEPLOY, run
from tests.support.servers import BIN


def test_secrets_are_private_and_never_replaced(deploy):
    def read():
        return {file.name: file.read_text() for file in (deploy / "secrets").iterdir()}

    first = read()
    run(deploy / "make-secrets.sh")
    assert read() == first
    assert len({re.search("[0-9a-f]{64}", text)[0] for text in first.values()}) == 4
    assert stat.S_IMODE((deploy / "secrets").stat().st_mode) == 0o700


@pytest.mark.parametrize("version", ["1.31", "1.37"])
def test_the_manifests_pass_strict_validation(manifests, tmp_path, version):
    text = f"{manifests}---\n{(DEPLOY / 'kubernetes/restore.yaml').read_text()}"
    (tmp_path / "all.yaml").write_text(text)
    report = run(BIN / "kubernetes-validate", "--strict", "-k", version, tmp_path / "all.yaml")
    # The validator only warns about a kind that it does not know, so count the resources that
    # passed.
    assert report.count(" passed for resource ") == len(list(yaml.safe_load_all(text)))
