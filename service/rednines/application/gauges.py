"""Metrics whose values are looked up at each Prometheus scrape, and not counted as work is done."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress

from prometheus_client.metrics_core import GaugeMetricFamily, Metric

from rednines.application import queries
from rednines.application.service import Service
from rednines.store.backlogs import read_backlogs
from rednines.store.connection.base import RedisFault, Unavailable
from rednines.store.health import FAULT_KINDS, takes_commits


def gauges(service: Service) -> list[Metric]:
    shared: list[Metric] = []
    with suppress(Unavailable, RedisFault):
        shared = list(_of_the_deployment(service))
    faults = {fault.kind for fault in service.redis_faults}
    return [
        _gauge("redis_up", "Whether Redis answered.", bool(shared)),
        _by_label(
            "redis_unfit",
            "Whether Redis has a fault that would stop a start.",
            "fault",
            {kind: kind in faults for kind in FAULT_KINDS},
        ),
        _by_label(
            "settings_file_wrong",
            "Whether a setting's file was refused, so that older settings are in use.",
            "setting",
            service.tenants.wrong_files(),
        ),
        *shared,
    ]


def _of_the_deployment(service: Service) -> Iterator[Metric]:
    """The gauges that are read from Redis, and so are the same on every instance."""
    store = service.store
    found = read_backlogs(store.client, store.keys, service.clock.now())
    lags = {queue.value: millis / 1000 for queue, millis in found.lags.items()}
    yield _by_label("job_lag_seconds", "How long the most overdue work has waited.", "queue", lags)
    yield _gauge("stored_games", "Games in Redis.", found.games)
    owed, failed = (
        _by_tenant(service, one) for one in (found.webhooks_owed, found.webhooks_failed)
    )
    yield _by_label("webhook_backlog", "Games and endpoints with deliveries owed.", "tenant", owed)
    yield _by_label("webhook_failed", "Deliveries given up, and not made since.", "tenant", failed)
    yield _gauge("clocks_held", "Whether the operator holds the clocks.", found.are_clocks_held)
    is_writable = takes_commits(store.client, store.keys)
    yield _gauge("redis_writable", "Whether Redis would take a commit.", is_writable)
    unreadable = len(queries.unreadable_games(store))
    yield _gauge("unreadable_games", "Games that were found damaged or newer.", unreadable)


def _by_tenant(service: Service, by_endpoint: Mapping[str, int]) -> Counter[str]:
    """Sum the counts by tenant, including zeros. Unknown endpoints are counted under ""."""
    tenants = {one.id: one.tenant for one in service.tenants.roster.endpoints.values()}
    counts = Counter(dict.fromkeys(tenants.values(), 0))
    for endpoint_id, count in by_endpoint.items():
        counts[tenants.get(endpoint_id, "")] += count
    return counts


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"rednines_{name}", meaning, value)


def _by_label(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    gauge = GaugeMetricFamily(f"rednines_{name}", meaning, labels=[label])
    for label_value, value in values.items():
        gauge.add_metric([label_value], value)
    return gauge
