import json

import pytest

from rednines.cli.main import main


@pytest.fixture
def verify(tmp_path, capsys):
    """Runs `rednines verify` on a record, and returns its exit status and its output."""

    def run(record):
        file = tmp_path / "record.json"
        file.write_bytes(record if isinstance(record, bytes) else json.dumps(record).encode())
        return main(["verify", str(file)]), "".join(capsys.readouterr())

    return run
