"""A proxy on loopback that loses replies after the service has acted on the requests.

It also adds a field to the objects of every JSON answer, as a later release may.
"""

import json
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

LATER_FIELD = "field_of_a_later_release"
_PASSED_ON = ("Authorization", "Content-Type", "Idempotency-Key", "Last-Event-ID")


def with_later_fields(value):
    """Add an unknown field to each object. Its value is a string, to fit a map of strings too.

    A laid card gets no new field. The contract lets a client send one back unchanged, so it can
    never gain a field.
    """
    if isinstance(value, dict) and value.keys() != {"card", "as_rank"}:
        return {name: with_later_fields(one) for name, one in value.items()} | {LATER_FIELD: "new"}
    return [with_later_fields(one) for one in value] if isinstance(value, list) else value


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        with closing(self._forward()) as answer:
            self._reply(answer)

    do_DELETE = do_PATCH = do_GET  # noqa: N815

    def do_POST(self):
        answer = self._forward()
        answer.read()
        self.server.posts.append(answer)
        fault = self.server.faults.get(len(self.server.posts))
        if fault is None:
            self._reply(answer)
        elif fault != "drop":
            self.send_error(fault)

    def _forward(self):
        api = self.server.api
        headers = {name: self.headers[name].strip() for name in _PASSED_ON if name in self.headers}
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = api.build_request(self.command, self.path, headers=headers, content=body)
        self.server.before(request)
        self.server.answers.append(answer := api.send(request, stream=True))
        return answer

    def _reply(self, answer):
        """The body ends when the connection closes, so a stream passes as it comes."""
        media_type = answer.headers.get("Content-Type")
        self.send_response(answer.status_code)
        if media_type:
            self.send_header("Content-Type", media_type)
        self.end_headers()
        if media_type in ("application/json", "application/problem+json"):
            self.wfile.write(json.dumps(with_later_fields(answer.json())).encode())
            return
        with suppress(ConnectionError):
            for chunk in answer.iter_bytes():
                self.wfile.write(chunk)

    def log_message(self, *_):
        pass


@contextmanager
def lossy_proxy(api, faults, before=lambda request: None):
    """`faults` maps the number of a POST, from 1, to "drop" or to a gateway's error status.

    `before` is called with each request, before it is passed on.
    The proxy keeps the service's `answers`, lost or not. `posts` has those to a POST.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as proxy:
        proxy.api, proxy.faults, proxy.answers, proxy.posts = api, faults, [], []
        proxy.before = before
        proxy.url = f"http://127.0.0.1:{proxy.server_port}"
        Thread(target=proxy.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
