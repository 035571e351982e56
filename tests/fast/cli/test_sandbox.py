"""`rednines sandbox`, as a client's tests use it."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.commands import call_rednines, one_line
from tests.support.servers import rednines

CLIENT = """
import http.client, json, os, sys
connection = http.client.HTTPConnection(os.environ["REDNINES_URL"].removeprefix("http://"))
headers = {"Authorization": f"Bearer {os.environ['REDNINES_KEY']}"}
headers["Content-Type"] = "application/json"
connection.request("POST", "/v1/sandbox/states", json.dumps({"state": "paused"}), headers)
print(connection.getresponse().status, len(os.listdir(os.environ["TMPDIR"])))
sys.exit(7)
"""


def test_a_command_gets_a_service_and_a_key_and_no_file_is_left(monkeypatch):
    with TemporaryDirectory(dir="/tmp") as temp:  # Its path is short, so the sandbox uses it.
        monkeypatch.setenv("TMPDIR", temp)
        result = rednines("sandbox", "--", sys.executable, "-c", CLIENT)
        assert (result.returncode, result.stdout) == (7, "200 1\n"), result.stderr
        assert list(Path(temp).iterdir()) == []


def test_a_wrong_flag_gets_one_line():
    result = call_rednines("sandbox", "--workers", "0", "--", "no-such-program")
    assert "from 1 to 256" in one_line(result)
