"""Sends the requests of `Api` through Flask's test client, so that both tiers have one client."""

import socket
from contextlib import suppress

import httpx
from gevent.pool import Group
from gevent.queue import Empty, Queue
from werkzeug.http import http_date


class FlaskTransport(httpx.BaseTransport):
    """Runs each request in its own greenlet, as a worker does, so an unread stream still runs."""

    def __init__(self):
        self.app = None
        self._requests = Group()

    def handle_request(self, request):
        if self.app is None:
            raise httpx.ConnectError("the instance is stopped")
        exchange = _Exchange(request)
        exchange.greenlet = self._requests.spawn(exchange.serve, self.app)
        try:
            answer = exchange.head()
        except BaseException:
            exchange.greenlet.kill()
            exchange.close()
            raise
        headers = [(name, value.encode("latin-1")) for name, value in answer.headers]
        headers.append(("Date", http_date()))  # A WSGI server adds this one.
        return httpx.Response(answer.status_code, headers=headers, stream=exchange)

    def finish(self):
        """Take no more requests, and end those that are still open."""
        self.app = None
        self._requests.join(timeout=5)
        self._requests.kill()


class _Exchange(httpx.SyncByteStream):
    """One request and its answer. The socket pair carries no data: it only signals a disconnect."""

    def __init__(self, request):
        self._request, self._parts = request, Queue()
        self._client_end, self._server_end = socket.socketpair()

    def serve(self, app):
        request = self._request
        path, _, query = request.url.raw_path.decode().partition("?")
        try:
            with app.test_client(use_cookies=False).open(
                path,
                base_url=f"{request.url.scheme}://{request.url.netloc.decode()}",
                query_string=query,
                method=request.method,
                headers=[
                    (name.decode(), one.decode("latin-1")) for name, one in request.headers.raw
                ],
                data=request.read(),
                environ_overrides={
                    "gunicorn.socket": self._server_end,
                    "RAW_URI": request.url.raw_path.decode(),
                },
            ) as answer:
                self._parts.put(answer)
                for chunk in answer.response:
                    self._parts.put(chunk)
        except Exception as error:
            self._parts.put(error)
        finally:
            self._parts.put(None)

    def head(self):
        answer = self._next_part()
        if answer is None or self._has_hung_up():
            raise httpx.RemoteProtocolError("Server disconnected without sending a response.")
        return answer

    def __iter__(self):
        return iter(self._next_part, None)

    def close(self):
        """Disconnect, and wait until the service has noticed and freed the reader's slot."""
        self._client_end.close()
        self.greenlet.join(timeout=30)
        self._server_end.close()

    def _has_hung_up(self):
        self._client_end.setblocking(False)
        with suppress(BlockingIOError):
            return not self._client_end.recv(1)
        return False

    def _next_part(self):
        try:
            part = self._parts.get(timeout=self._request.extensions["timeout"]["read"])
        except Empty:
            raise httpx.ReadTimeout("no answer came. Does it wait for the clock to move?") from None
        if isinstance(part, Exception):
            raise part
        return part
