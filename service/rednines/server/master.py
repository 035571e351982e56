"""gunicorn's master process, set up for many long connections and a quick, orderly shutdown."""

import os
import signal
from collections.abc import Callable
from typing import Any

from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter

from rednines import logs
from rednines.folders import scratch_folder
from rednines.server.embedded import EmbeddedServer
from rednines.server.garbage import tune_collector
from rednines.settings import Settings
from rednines.tenants import Tenants

GRACE_SECONDS = 4


def run_gunicorn(
    settings: Settings,
    listener: int,
    connections: int,
    embedded: EmbeddedServer | None,
    on_listening: Callable[[], None],
    is_wanted: Callable[[], bool],
) -> None:
    options = {
        "bind": f"fd://{listener}",
        "workers": settings.workers,
        "worker_class": "rednines.server.worker.Worker",
        "worker_connections": connections,
        "backlog": 4096,
        "limit_request_line": 8190,  # gunicorn's maximum. The application's limit is lower.
        "keepalive": settings.keep_alive_seconds,
        "graceful_timeout": GRACE_SECONDS,
        "control_socket_disable": True,
        "worker_tmp_dir": str(scratch_folder()),
        "loglevel": "warning",
        "forwarded_allow_ips": "",
        "proc_name": "rednines",
        "on_starting": lambda _: logs.configure(settings),
        "on_reload": lambda _: logs.configure(settings),
        "when_ready": lambda _: on_listening(),
        # A new worker has no signal handlers yet, so it would miss a Ctrl-C and delay the shutdown.
        "post_fork": lambda _, __: signal.signal(signal.SIGQUIT, lambda *_: os._exit(0)),
    }
    _Master(_Application(settings, options, embedded is not None), embedded, is_wanted).run()


class _Application(BaseApplication):  # type: ignore[misc]
    def __init__(self, settings: Settings, options: dict[str, Any], is_embedded: bool) -> None:
        self.tenants = Tenants(settings)
        self._is_embedded = is_embedded
        self._options = options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        from rednines.app import build_app  # imported in the worker, after gevent's patching

        app = build_app(self.tenants.roster.settings, self._is_embedded)
        tune_collector()
        return app


class _Master(Arbiter):  # type: ignore[misc]
    def __init__(
        self,
        application: _Application,
        embedded: EmbeddedServer | None,
        is_wanted: Callable[[], bool],
    ) -> None:
        self._embedded = embedded
        self._is_wanted = is_wanted
        super().__init__(application)

    def manage_workers(self) -> None:
        if not self._is_wanted():
            self.handle_int()
        if self._embedded:
            self._embedded.revive()
        # The master reloads too, so that a worker forked while a tenants file is broken inherits
        # the last good settings.
        self.app.tenants.reload()
        super().manage_workers()
