"""What the service says of itself: its features, its health and its metrics."""

import hmac
from collections.abc import Sequence
from functools import wraps
from importlib.metadata import version

from flask import Response, request

from rednines.api.calls import Blueprint, Decorator, View, caller_address, current_service
from rednines.api.contract.operations import ANYONE, METRICS_TOKEN, describe_plainly
from rednines.api.credentials import bearer
from rednines.api.proxies import listens_on_loopback
from rednines.api.replies import NO_STORE, respond
from rednines.api.request_log import log_fields
from rednines.api.schemas.responses import Health, ServiceInfo
from rednines.application.gauges import gauges
from rednines.application.meter import Meter
from rednines.application.service import Service
from rednines.rules.refusal import Refusal
from rednines.store.connection.base import Unavailable
from rednines.store.health import check_ready

blp = Blueprint("Service", __name__, description="Features, probes and metrics.")

_VERSION = version("rednines")
_GUARDED = ("unauthorized", "forbidden", "rate_limited")
_OK = {"status": "ok"}


def probe(
    operation_id: str, callers: Sequence[str] = (ANYONE,), refusals: Sequence[str] = ()
) -> Decorator:
    """Replaces the decorator `Operation` here, since these routes have no access policy or game."""

    def decorate(view: View) -> View:
        @blp.doc(**describe_plainly(operation_id, callers, refusals))
        @wraps(view)
        def serve() -> Response:
            log_fields(request.environ).update(operation=operation_id)
            return view()

        return serve

    return decorate


@blp.route("/v1/service")
@probe("getService")
@blp.response(
    200,
    ServiceInfo,
    description="The features.",
    example={"version": _VERSION, "anonymous_games": True},
)
def get_service() -> Response:
    """Learn what this deployment offers

    A front end can use it to decide whether to offer a new game, or only to join one.
    """
    anonymous_games = bool(current_service().settings.allow_anonymous)
    return respond({"version": _VERSION, "anonymous_games": anonymous_games}, NO_STORE)


@blp.route("/healthz")
@probe("getHealth")
@blp.response(200, Health, description="The process is alive.", example=_OK)
def get_health() -> Response:
    """Check that the process is alive

    It does not depend on Redis, so it suits a liveness probe.
    """
    return respond(_OK, NO_STORE)


@blp.route("/readyz")
@probe("getReadiness", refusals=("unavailable",))
@blp.response(200, Health, description="Games can be played.", example=_OK)
def get_readiness() -> Response:
    """Check that games can be played

    The check fails while Redis is unreachable or refuses writes, and once the worker is stopping.
    It still passes when Redis is out of memory, so that games can be deleted to free some.
    """
    service = current_service()
    if service.feeds.is_draining:
        raise Unavailable("this worker is stopping")
    check_ready(service.store.client, service.store.keys)
    return respond(_OK, NO_STORE)


@blp.route("/metrics")
@probe("getMetrics", callers=(METRICS_TOKEN, ANYONE), refusals=_GUARDED)
@blp.response(
    200,
    {"type": "string"},
    description="Metrics in Prometheus's text format.",
    example="# TYPE rednines_plays_total counter\nrednines_plays_total 42.0\n",
    content_type="text/plain",
)
def get_metrics() -> Response:
    """Read the metrics

    The metrics cover all the workers of this instance. The request needs the operator's metrics
    token. If no token is set, the metrics are served only by a service that has no tenants and
    listens on loopback.
    """
    service = current_service()
    _check_may_read_metrics(service)
    text = service.metrics.exposition(gauges(service))
    return Response(text, 200, NO_STORE, content_type="text/plain; version=0.0.4; charset=utf-8")


def _check_may_read_metrics(service: Service) -> None:
    if token := service.settings.metrics_token:
        given = bearer(request) or ""
        if not hmac.compare_digest(given.encode(), token.encode()):
            if given:
                Meter(service, caller_address).count_wrong_credential()
            raise Refusal("unauthorized", "Send the value of REDNINES_METRICS_TOKEN as a bearer.")
    elif service.settings.has_tenants or not listens_on_loopback(request.environ):
        raise Refusal(
            "forbidden",
            "This service shows its metrics only to a token. Set REDNINES_METRICS_TOKEN.",
        )
