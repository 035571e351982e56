"""Real answers and example requests, and the check that a client's models keep all of them."""

import json
import re
from datetime import datetime

from tests.slow.contract.lossy import LATER_FIELD, with_later_fields
from tests.slow.contract.tools import run
from tests.slow.contract.tour import tour
from tests.support.contract import CONTRACT, OPERATIONS, check_document, model_of
from tests.support.servers import KEY


def record(api):
    """Pairs of a model's name and a document: the bodies and answers of a tour, and a webhook."""
    (webhook,) = CONTRACT["webhooks"]["gameEvent"]["post"]["requestBody"]["content"].values()
    documents = [("Webhook", with_later_fields(webhook["example"]))]

    def call(operation_id, body=None, status=None, credential=KEY, **query):
        method, path, operation = OPERATIONS[operation_id]
        url = re.sub(r"{(\w+)}", lambda name: str(query.pop(name[1])), path)
        answer = api.request(method, url, params=query, json=body, auth=credential)
        assert answer.status_code == status if status else answer.is_success, answer.text
        if body is not None:
            documents.append(
                (model_of(operation["requestBody"]), json.loads(answer.request.content))
            )
        if "json" not in answer.headers.get("Content-Type", ""):
            return None
        model = model_of(operation["responses"][str(answer.status_code)])
        documents.append((model, with_later_fields(answer.json())))
        return answer.json()

    tour(call)
    unknown = {"seq": 1, "type": "of_a_later_release", "at": "2030-01-01T00:00:00.000Z", "by": "x"}
    return [*documents, ("GameEvent", unknown)]


def check_models(echo, documents):
    """`echo` is a command that reads each document into its model, and writes the model again."""
    lines = "".join(f"{model} {json.dumps(document)}\n" for model, document in documents)
    written = run(*echo, input=lines).splitlines()
    for (model, document), line in zip(documents, written, strict=True):
        assert comparable(json.loads(line), (None, [])) == comparable(document, (None, [])), model
        if model.endswith("Request"):
            check_document(model, json.loads(line))


def comparable(value, unset=(None,)):
    """Normalise a document. Clients differ in how they write times and fields that are unset."""
    if isinstance(value, dict):
        kept = (name for name in value if value[name] not in unset and name != LATER_FIELD)
        return {name: comparable(value[name], unset) for name in kept}
    if isinstance(value, list):
        return [comparable(inner, unset) for inner in value]
    is_time = isinstance(value, str) and re.match(r"\d{4}-\d\d-\d\dT", value)
    return datetime.fromisoformat(value) if is_time else value
