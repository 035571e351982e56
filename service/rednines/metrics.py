"""Prometheus metrics, added up over all the workers of an instance."""

import os
from collections.abc import Callable, Iterable
from functools import cache

from prometheus_client import Counter, Gauge, Histogram, generate_latest, multiprocess, values
from prometheus_client.metrics_core import CounterMetricFamily, Metric
from prometheus_client.registry import Collector, CollectorRegistry

from rednines.folders import has_ended, metrics_folder
from rednines.table.events import Change

SHED_REASONS = ("queue_full", "waited_too_long", "over_share", "client_gone")
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
_STAGES = {"game_created", "game_started", "game_finished", "game_abandoned"}
_FILES_OF_A_WORKER = 3  # counters, histograms and gauges


class Metrics:
    """All that a worker counts. No label takes a value that a caller chose."""

    def __init__(self) -> None:
        self._open_readers = 0
        self._declare()

    def count_request(self, operation: str, status: str, seconds: float) -> None:
        count, observe = self._series(operation, status)
        count()
        observe(seconds)

    def count_play(self, tenant: str | None) -> None:
        self._plays_of(tenant or "").inc()

    def count_events(self, change: Change) -> None:
        for event in change.events:
            if event.type in _STAGES:
                stage = event.type.removeprefix("game_")
                self._games.labels(stage).inc()
                self._tenant_games.labels(change.game.tenant or "", stage).inc()
            elif event.type == "timed_out":
                self._timeouts.inc()

    def count_attempt(self, tenant: str, is_success: bool) -> None:
        self._attempts.labels(tenant, "success" if is_success else "failure").inc()

    def count_readers(self, more: int) -> None:
        self._open_readers += more
        self._readers.set(self._open_readers)

    def reopen_removed_files(self) -> None:
        """Recreate this worker's files if a temp-file cleaner removed them. Counts restart at 0."""
        folder = metrics_folder()
        if folder and len(list(folder.glob(f"*_{os.getpid()}.db"))) < _FILES_OF_A_WORKER:
            values.ValueClass.close_all_files()
            self._declare()

    def exposition(self, shared: Iterable[Metric]) -> bytes:
        """The text for Prometheus: this instance's counts, and `shared` figures read from Redis."""
        self.reopen_removed_files()
        counts = list(self.counts())
        return generate_latest(_Given([*counts, _all_plays(counts), *shared]))

    def counts(self) -> Iterable[Metric]:
        """The metrics of all the instance's workers, read from their files in the shared folder."""
        if not (folder := metrics_folder()):
            return []
        # Drop the gauges of dead workers. This is usually done in a hook of gunicorn's master, but
        # an operator who runs gunicorn directly would not have that hook.
        for file in folder.glob("gauge_livesum_*.db"):
            if has_ended(pid := int(file.stem.rpartition("_")[2])):
                multiprocess.mark_process_dead(pid)  # type: ignore[no-untyped-call]
        return list(multiprocess.MultiProcessCollector(None).collect())  # type: ignore[no-untyped-call]

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"rednines_{name}", meaning, labels, registry=self.registry)

    def _declare(self) -> None:
        self.registry = CollectorRegistry()  # this worker's counts alone
        self.shed = self._counter("shed_requests", "Requests dropped under overload.", "reason")
        self.put_off = self._counter(
            "turns_put_off", "Timeouts and bots' turns that were over their share.", "tenant"
        )
        self.conflicts = self._counter("commit_conflicts", "Commits that lost a race.")
        self._attempts = self._counter(
            "webhook_attempts", "Attempts at a delivery.", "tenant", "outcome"
        )
        self._games = self._counter("games", "Games that reached a stage.", "stage")
        by_tenant = self._counter("tenant_plays", "The same plays, by tenant.", "tenant")
        self._plays_of = cache(by_tenant.labels)
        self._tenant_games = self._counter(
            "tenant_games", "The same, by tenant.", "tenant", "stage"
        )
        self._timeouts = self._counter("timeouts", "Turns that ran out of time.")
        self._readers = Gauge(
            "rednines_open_readers",
            "Streams and long polls that are open.",
            registry=self.registry,
            multiprocess_mode="livesum",
        )
        requests = self._counter("requests", "Requests answered.", "operation", "status")
        seconds = Histogram(
            "rednines_request_seconds",
            "Time to the start of the answer; getGame includes long polls.",
            ["operation"],
            buckets=_SECONDS,
            registry=self.registry,
        )

        @cache
        def series(operation: str, status: str) -> tuple[Callable[..., None], Callable[..., None]]:
            return requests.labels(operation, status).inc, seconds.labels(operation).observe

        self._series = series
        # Every file is opened now, so that no request needs the folder.
        seconds.labels("other")
        self.count_readers(0)
        self.put_off.labels("")
        for reason in SHED_REASONS:
            self.shed.labels(reason)


def _all_plays(counts: Iterable[Metric]) -> Metric:
    """Sum the tenants' plays at each scrape, so that a play need not also update a total."""
    samples = (sample for metric in counts for sample in metric.samples)
    plays = sum(one.value for one in samples if one.name == "rednines_tenant_plays_total")
    meaning = "Plays committed by submitPlay, repeats not counted."
    return CounterMetricFamily("rednines_plays", meaning, plays)


class _Given(Collector):
    def __init__(self, metrics: Iterable[Metric]) -> None:
        self._metrics = metrics

    def collect(self) -> Iterable[Metric]:
        return self._metrics
