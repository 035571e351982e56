"""Metrics survive the loss of workers or of their folder, and an address can keep them private."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from tests.support.client import Api, next_view, ok
from tests.support.commands import plain_gunicorn
from tests.support.metrics import metric, wait_for_readers
from tests.support.servers import Instance, free_port, is_running
from tests.support.waiting import wait_until


class Service:
    """An instance with two workers."""

    def __init__(self, servers, redis, **settings):
        self.instance = Instance(servers.folder(), redis_url=redis.url, workers=2, **settings)
        servers.run(self.instance)
        self.asked = 0

    def workers(self):
        return wait_until(lambda: len(found := self.instance.workers()) == 2 and found, "workers")

    @contextmanager
    def only(self, worker):
        """A client of this worker: the other is frozen meanwhile."""
        [other] = set(self.workers()) - {worker}
        with Api(self.instance.url, limits=httpx.Limits(keepalive_expiry=None)) as api:
            other.suspend()
            try:
                ok(api.get("/healthz"))
            finally:
                other.resume()
            yield api  # It keeps its connection.

    def count_on_each_worker(self):
        for worker in self.workers():
            with self.only(worker) as api:
                ok(api.get("/v1/service"))
                self.asked += 1

    def totals(self):
        """What each worker reports, in a counter and in a histogram."""
        found = set()
        for worker in self.workers():
            with self.only(worker) as api:
                for name in ("requests_total", "request_seconds_count"):
                    found.add(metric(api, name, operation="getService"))
        return found

    def replace(self, worker):
        worker.kill()
        wait_until(lambda: not is_running(worker), "the worker to end")

    def folder(self):
        mapped = (Path(one.path) for one in self.workers()[0].memory_maps())
        return next(path.parent for path in mapped if path.name.startswith("counter_"))


@pytest.mark.parametrize(
    "flags", [None, (), ("--preload",)], ids=["rednines serve", "plain gunicorn", "preloaded"]
)
def test_workers_add_up_through_their_deaths_and_go_on_after_a_cleaner(servers, redis, flags):
    settings = {} if flags is None else plain_gunicorn("--workers=2", "--keep-alive=60", *flags)
    service = Service(servers, redis, **settings)
    for _ in range(2):
        service.count_on_each_worker()
        service.replace(service.workers()[0])
        assert service.totals() == {service.asked}

    for _ in range(3):
        shutil.rmtree(service.folder())
        service.count_on_each_worker()
        service.replace(service.workers()[-1])
        service.totals()  # This makes each worker notice that the folder was deleted.
        [before] = service.totals()
        service.count_on_each_worker()
        assert service.totals() == {before + 2}
    assert '"status":5' not in service.instance.log


def test_the_folder_is_private_and_goes_at_a_stop_or_after_a_kill_at_the_next_start(servers, redis):
    folders = []
    for end in (Instance.kill, Instance.stop):
        service = Service(servers, redis)
        service.count_on_each_worker()
        folders.append(service.folder())
        assert folders[-1].stat().st_mode & 0o077 == 0
        end(service.instance)
    assert not any(folder.exists() for folder in folders)


def test_a_program_that_has_imported_prometheus_client_itself_still_serves(servers, redis):
    settings = plain_gunicorn("--pythonpath", folder := servers.folder())
    (folder / "host.py").write_text(
        "import prometheus_client, rednines; app = rednines.create_app()"
    )
    settings["command"][-1] = "host:app"
    instance = servers.instance(redis, **settings)
    instance.api.create()
    assert metric(instance.api, "redis_up") == 1
    assert "PROMETHEUS_MULTIPROC_DIR" in instance.log


def test_a_gauge_forgets_a_dead_worker_and_keeps_a_living_one(servers, redis):
    service = Service(servers, redis)
    dying, living = service.workers()
    with service.only(dying) as one, service.only(living) as other:
        table = one.create()
        with table.stream() as first, table.through(other).stream() as second:
            assert next_view(first) == next_view(second)
            with service.only(living) as api:
                wait_for_readers(api, 2)
                service.replace(dying)
                wait_for_readers(api, 1)
            [new] = set(service.workers()) - {living}
            with service.only(new) as api:
                assert metric(api, "open_readers") == 1


def test_with_no_token_they_are_closed_beyond_loopback(servers, redis):
    port = free_port()
    settings = {"port": port, "bind": f"0.0.0.0:{port}", "api_keys": None}
    answer = servers.instance(redis, metrics_token=None, **settings).api.get("/metrics")
    assert "REDNINES_METRICS_TOKEN" in ok(answer, 403)["detail"]
