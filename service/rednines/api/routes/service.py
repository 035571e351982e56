"""What the service says of itself: its features, its health and its metrics."""

import hmac
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import version

from flask import Response, request
from prometheus_client.metrics_core import GaugeMetricFamily, Metric

from rednines.api.blueprint import Blueprint, current_service
from rednines.api.contract.operations import ANYONE, METRICS_TOKEN
from rednines.api.credentials import bearer, listens_on_loopback
from rednines.api.replies import NO_STORE, respond
from rednines.api.schemas.responses import Health, ServiceInfo
from rednines.application import clock, queries
from rednines.application.service import Service
from rednines.rules.refusal import Refusal
from rednines.store.connection.base import RedisFault, Unavailable
from rednines.store.health import check_writable
from rednines.store.keys import Queue
from rednines.store.redis_store import Store

blp = Blueprint("Service", __name__, description="Features, probes and metrics.")

_VERSION = version("rednines")
_GUARDED = ("unauthorized", "forbidden")
_OK = {"status": "ok"}


@blp.probe("/v1/service", "getService")
@blp.answers(200, "The features.", ServiceInfo, {"version": _VERSION, "anonymous_games": True})
def get_service() -> Response:
    """Learn what this deployment offers

    A front end can use it to decide whether to offer a new game, or only to join one.
    """
    anonymous_games = bool(current_service().settings.allow_anonymous)
    return respond({"version": _VERSION, "anonymous_games": anonymous_games}, NO_STORE)


@blp.probe("/healthz", "getHealth")
@blp.answers(200, "The process is alive.", Health, _OK)
def get_health() -> Response:
    """Check that the process is alive

    It does not depend on Redis, so it suits a liveness probe.
    """
    return respond(_OK, NO_STORE)


@blp.probe("/readyz", "getReadiness", refusals=("unavailable",))
@blp.answers(200, "Redis takes writes.", Health, _OK)
def get_readiness() -> Response:
    """Check that games can be played

    It fails while Redis would refuse a commit, and once the worker is stopping.
    """
    service = current_service()
    if service.feeds.is_draining:
        raise Unavailable("this worker is stopping")
    check_writable(service.store.client, service.store.keys)
    return respond(_OK, NO_STORE)


@blp.probe("/metrics", "getMetrics", callers=(METRICS_TOKEN, ANYONE), refusals=_GUARDED)
@blp.answers(
    200,
    "Metrics in Prometheus's text format.",
    {"type": "string"},
    "# TYPE rednines_plays_total counter\nrednines_plays_total 42.0\n",
    content_type="text/plain",
)
def get_metrics() -> Response:
    """Read the metrics

    They add up all the workers of this instance. They need the operator's metrics token, unless
    none is set, and the service has no tenants and listens on loopback.
    """
    service = current_service()
    _check_may_read_metrics(service)
    shared: list[Metric] = []
    with suppress(Unavailable, RedisFault):
        shared = list(_backlogs(service.store))
    up = GaugeMetricFamily("rednines_redis_up", "Whether Redis answered.", bool(shared))
    text = service.metrics.exposition([up, _wrong_files(service), *shared])
    return Response(text, 200, NO_STORE, content_type="text/plain; version=0.0.4; charset=utf-8")


def _check_may_read_metrics(service: Service) -> None:
    if token := service.settings.metrics_token:
        given = bearer(request.environ) or ""
        if not hmac.compare_digest(given.encode(), token.encode()):
            raise Refusal("unauthorized", "Send the value of REDNINES_METRICS_TOKEN as a bearer.")
    elif service.settings.has_tenants or not listens_on_loopback(request.environ):
        raise Refusal(
            "forbidden",
            "This service shows its metrics only to a token. Set REDNINES_METRICS_TOKEN.",
        )


def _wrong_files(service: Service) -> Metric:
    wrong = GaugeMetricFamily(
        "rednines_settings_file_wrong",
        "Whether a setting's file was refused, so that older settings are in use.",
        labels=["setting"],
    )
    for name, is_wrong in service.tenants.wrong_files().items():
        wrong.add_metric([name], is_wrong)
    return wrong


def _backlogs(store: Store) -> Iterator[Metric]:
    """Figures of the whole deployment, the same from every instance."""
    lag = GaugeMetricFamily(
        "rednines_job_lag_seconds", "How long the most overdue work has waited.", labels=["queue"]
    )
    for queue in Queue:
        lag.add_metric([queue.value], store.queues.lag(queue, clock.now()) / 1000)
    yield lag
    for name, meaning, value in (
        ("stored_games", "Games in Redis.", store.queues.size(Queue.EXPIRY)),
        (
            "webhook_backlog",
            "Games and endpoints with deliveries owed.",
            store.queues.size(Queue.OUTBOX),
        ),
        ("webhook_failed", "Deliveries that were given up.", store.outbox.count_failed()),
        (
            "unreadable_games",
            "Games that were found damaged or in a newer format.",
            len(queries.unreadable_games(store)),
        ),
    ):
        yield GaugeMetricFamily(f"rednines_{name}", meaning, value)
