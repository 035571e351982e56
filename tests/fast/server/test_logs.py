import json
import logging

from rednines import logs


def test_a_file_name_that_is_not_utf_8_does_not_lose_a_line(instance):
    logs.event(logging.WARNING, "cannot read", file="caf\udce9")
    line = json.loads(instance.log.encode())
    assert (line["message"], line["file"]) == ("cannot read", "caf\udce9")
    assert line["time"].endswith("Z")
