"""The Flask application and its contract, which need no Redis until a request comes."""

from functools import cache

import orjson
from flask import Flask, Response

from rednines.api.contract.document import Api
from rednines.api.problems import answer_errors_with_problems
from rednines.api.replies import to_json
from rednines.api.routes import (
    deliveries,
    listing,
    management,
    pages,
    platform,
    play,
    sandbox,
    seats,
    service,
)


class Application(Flask):
    def __init__(self) -> None:
        super().__init__("rednines", static_folder=None)
        self.url_map.merge_slashes = self.url_map.redirect_defaults = False
        self.url_map.strict_slashes = False
        api = Api(self)
        for routes in (listing, play, seats, management, platform, deliveries, sandbox, service):
            api.register_blueprint(routes.blp)
        self.register_blueprint(pages.blp)
        answer_errors_with_problems(self)

        @cache
        def contract() -> bytes:
            options = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
            return to_json(api.document(), options)

        self.contract = contract
        self.add_url_rule(
            "/openapi.json", "contract", lambda: Response(contract(), mimetype="application/json")
        )
