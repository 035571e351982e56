"""The Flask application, put together from its blueprints. It needs no Redis until a request."""

from collections.abc import Callable
from typing import Any

from flask import Flask
from flask.sessions import NullSession, SessionInterface

from rednines.api.contract.document import Api
from rednines.api.middleware import Middleware
from rednines.api.parsing import Request
from rednines.api.problems import answer_errors_with_problems
from rednines.api.routes import (
    deliveries,
    listing,
    management,
    pages,
    platform,
    play,
    seats,
    service,
)
from rednines.application.service import Service
from rednines.sandbox import routes as sandbox
from rednines.sandbox.examples import NAMED_VIEWS


class _NoSessions(SessionInterface):
    """There are no cookies. Flask would otherwise make an empty session for each request."""

    _NONE = NullSession()

    def open_session(self, app: Flask, request: Any) -> NullSession:
        return self._NONE


class _Application(Flask):
    session_interface = _NoSessions()
    request_class = Request

    def ensure_sync(self, func: Callable[..., Any]) -> Callable[..., Any]:
        """Skip the check for an async view, which each decorator would make on every request."""
        return func


def make_api() -> Api:
    """Build the routes and their OpenAPI contract, with no `Service` behind them."""
    app = _Application("rednines", static_folder=None)
    app.url_map.merge_slashes = app.url_map.redirect_defaults = app.url_map.strict_slashes = False
    api = Api(app, named_examples={"getGame": NAMED_VIEWS})
    for routes in (listing, play, seats, management, platform, deliveries, sandbox, service):
        api.register_blueprint(routes.blp)
    app.register_blueprint(pages.blp)
    answer_errors_with_problems(app)
    return api


def make_app(service: Service) -> Flask:
    app = make_api().app
    app.extensions["rednines"] = service
    app.wsgi_app = Middleware(app, service)  # type: ignore[assignment, method-assign]
    return app
