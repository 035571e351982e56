"""A proxy on loopback that loses replies after the service has acted on the requests."""

from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

_PASSED_ON = ("Authorization", "Content-Type", "Idempotency-Key")


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._reply(self._forward())

    def do_POST(self):
        answer = self._forward()
        self.server.posts.append(answer)
        fault = self.server.faults.get(len(self.server.posts))
        if fault is None:
            self._reply(answer)
        elif fault != "drop":
            self.send_error(fault)

    def _forward(self):
        headers = {name: self.headers[name] for name in _PASSED_ON if name in self.headers}
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        return self.server.api.request(self.command, self.path, headers=headers, content=body)

    def _reply(self, answer):
        self.send_response(answer.status_code)
        self.send_header("Content-Type", answer.headers["Content-Type"])
        self.send_header("Content-Length", str(len(answer.content)))
        self.end_headers()
        self.wfile.write(answer.content)

    def log_message(self, *_):
        pass


@contextmanager
def lossy_proxy(api, faults):
    """`faults` maps the number of a POST, from 1, to "drop" or to a gateway's error status.

    The proxy's `posts` are the service's answers to every POST, lost or not.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as proxy:
        proxy.api, proxy.faults, proxy.posts = api, faults, []
        proxy.url = f"http://127.0.0.1:{proxy.server_port}"
        Thread(target=proxy.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
