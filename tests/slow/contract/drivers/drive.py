"""Calls the generated Python client for `tour.py`: one JSON line in, one JSON line out."""

import importlib
import json
import re
import sys
import typing
from pathlib import Path

import rednines_client


def call(url, operation, credential, path, query, body):
    name = re.sub("[A-Z]", r"_\g<0>", operation).lower()
    (file,) = Path(rednines_client.__file__).parent.glob(f"api/*/{name}.py")
    send = importlib.import_module(f"rednines_client.api.{file.parent.name}.{name}").sync_detailed
    arguments = path | query
    if body is not None:
        hint = typing.get_type_hints(send)["body"]
        (model,) = (one for one in typing.get_args(hint) or [hint] if hasattr(one, "from_dict"))
        arguments["body"] = model.from_dict(body)
    with rednines_client.AuthenticatedClient(url, token=credential) as client:
        answer = send(client=client, **arguments).parsed
    return answer.to_dict() if hasattr(answer, "to_dict") else None


for line in sys.stdin:
    print(json.dumps(call(sys.argv[1], **json.loads(line))), flush=True)
