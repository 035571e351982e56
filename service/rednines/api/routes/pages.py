"""Pages for people: the reference web client, its SDK, Swagger UI, and the problem types."""

from importlib.resources import files
from pathlib import Path

from flask import Blueprint, Response, abort, request, send_from_directory
from werkzeug.routing import BaseConverter

from rednines.api.problem_types import PROBLEM_TYPES

blp = Blueprint("pages", __name__)

_WEB = Path(str(files("rednines") / "web"))
_SWAGGER_UI = Path(str(files("flask_swagger_ui") / "dist"))
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
# This directive forbids parsing strings as HTML. /docs omits it, as Swagger UI renders Markdown.
_TEXT_ONLY = "; require-trusted-types-for 'script'"


class _PastedPage(BaseConverter):
    """A page's name in any case, with the slash or punctuation that a pasted link picks up."""

    regex = r"""(?i:play|docs)/?[.,;:!)\]>'"\s]{0,8}"""
    part_isolating = False


blp.record_once(lambda state: state.app.url_map.converters.update(pasted_page=_PastedPage))


@blp.after_request
def _lock_down(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = _POLICY + (
        "" if request.path == "/docs" else _TEXT_ONLY
    )
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "no-referrer"
    return response


@blp.get("/")
def show_landing_page() -> Response:
    return send_from_directory(_WEB, "index.html")


@blp.get("/<pasted_page:pasted>")
def show_page(pasted: str) -> Response:
    page = pasted[:4].lower()
    if pasted == page:
        return send_from_directory(_WEB, f"{page}.html")
    # A relative Location keeps any proxy's path prefix. The browser keeps the URL's fragment.
    return Response(status=308, headers={"Location": "../" * pasted.count("/") + page})


@blp.get("/assets/<path:name>")
def show_asset(name: str) -> Response:
    return send_from_directory(_WEB / "assets", name)


@blp.get("/sdk/<module>.js")
def show_sdk(module: str) -> Response:
    return send_from_directory(_WEB / "sdk", f"{module}.js")


@blp.get("/swagger-ui/<any('swagger-ui-bundle.js', 'swagger-ui.css'):name>")
def show_swagger_ui(name: str) -> Response:
    return send_from_directory(_SWAGGER_UI, name)


@blp.get("/problems/<code>")
def show_problem_type(code: str) -> Response:
    problem = PROBLEM_TYPES.get(code) or abort(404)
    return Response(
        f"{code} (HTTP {problem.status})\n\n{problem.explanation}\n", mimetype="text/plain"
    )
