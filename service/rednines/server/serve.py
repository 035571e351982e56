"""`rednines serve`: check the set-up, then run gunicorn, and an embedded Redis if no URL is set."""

import ipaddress
import multiprocessing
import os
import resource
import shutil
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial

from rednines import logs
from rednines.folders import choose_metrics_folder, printable
from rednines.preflight import check_settings
from rednines.server.embedded import EmbeddedServer
from rednines.server.listener import in_url, listen
from rednines.server.master import run_gunicorn
from rednines.settings import SettingError, Settings

_DEFAULT_MAX_STREAMS = 10_000
# Besides its event streams, a worker allows this many connections for ordinary requests.
_OTHER_CONNECTIONS = 5_000
_OTHER_FILES = 256


def serve(
    settings: Settings,
    on_listening: Callable[[str, int], None] | None = None,
    is_wanted: Callable[[], bool] = lambda: True,
) -> int:
    """Run the service until it is stopped, or until `is_wanted`, polled each second, is false.

    If `on_listening` is given, it is called with the host and port instead of printing the banner.
    """
    logs.configure(settings)
    with ExitStack() as stack:
        embedded = None if settings.redis_url else EmbeddedServer(settings.data_dir)
        if embedded:
            embedded.claim_folder()
        listener = stack.enter_context(listen(*settings.bind))
        host, port = listener.getsockname()[:2]
        settings = with_anonymous_default(replace(settings, bind=(host, port)))
        check_settings(settings)
        if embedded:
            stack.callback(embedded.stop)
            embedded.start()
            settings = replace(settings, redis_url=embedded.url)
        if metrics := choose_metrics_folder(os.getpid()):
            stack.callback(shutil.rmtree, metrics, ignore_errors=True)
        _prepare_redis(settings, embedded is not None)

        connections, max_streams = _budget_open_files(settings.max_streams)
        settings = replace(settings, max_streams=max_streams, workers=settings.workers or _cores())

        # Workers are forked inside this block, and must not clean up as they leave it.
        cleanup, master = stack.pop_all(), os.getpid()
        try:
            announce = partial(on_listening or partial(_print_banner, embedded), host, port)
            run_gunicorn(settings, listener.detach(), connections, embedded, announce, is_wanted)
        finally:
            if os.getpid() == master:
                cleanup.close()
    return 0


def with_anonymous_default(settings: Settings) -> Settings:
    """By default, allow games without an API key only on a loopback address with no tenants."""
    if settings.allow_anonymous is not None:
        return settings
    host = settings.bind[0]
    try:
        is_loopback = ipaddress.ip_address(host).is_loopback
    except ValueError:
        is_loopback = host.lower() == "localhost"
    return replace(settings, allow_anonymous=is_loopback and not settings.has_tenants)


def _prepare_redis(settings: Settings, is_embedded: bool) -> None:
    """Check Redis and migrate its data now, since gunicorn kills a worker that starts slowly.

    This runs in a child process, so that the workers do not inherit a redis-py that gevent has not
    patched. A process pool would need /dev/shm, which a container may lack.
    """

    def prepare() -> None:
        from rednines.app import try_to_migrate

        try:
            require_redis(settings, is_embedded)
            try_to_migrate(settings)
        except SettingError as error:
            sender.send(error)
        except KeyboardInterrupt:
            sys.exit(1)  # The parent gets the same Ctrl-C, and a traceback would only alarm.

    receiver, sender = multiprocessing.Pipe(duplex=False)
    with receiver, sender:
        child = multiprocessing.get_context("fork").Process(target=prepare)
        child.start()
        child.join()
        if receiver.poll():
            raise receiver.recv()
    if child.exitcode:
        raise SettingError(f"The check of Redis ended with exit status {child.exitcode}.")


def require_redis(settings: Settings, is_embedded: bool, is_start: bool = True) -> None:
    from rednines.preflight import check_redis
    from rednines.store.connection.base import Unavailable
    from rednines.store.connection.url import parse_url

    try:
        check_redis(settings, is_embedded, is_start)
    except Unavailable as error:
        place = parse_url(settings.redis_url or "").place
        raise SettingError(
            f"Cannot use Redis at {place} ({str(error).rstrip('.')}). Start it, mend --redis-url, "
            "or unset REDNINES_REDIS_URL and REDIS_URL to get the embedded server."
        ) from None


def _budget_open_files(max_streams: int | None) -> tuple[int, int]:
    """Raise the limit on open files, and say how many connections and streams a worker may have."""
    streams = max_streams or _DEFAULT_MAX_STREAMS
    wanted = streams + _OTHER_CONNECTIONS + _OTHER_FILES
    files, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if files != resource.RLIM_INFINITY and files < wanted:
        raised = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
            files = raised
    if files == resource.RLIM_INFINITY or files >= wanted:
        return streams + _OTHER_CONNECTIONS, streams
    connections = max(files - _OTHER_FILES, files // 2)
    return connections, min(streams, connections * 2 // 3)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def local_address(host: str, port: int) -> str:
    """Where a program on this machine finds the service."""
    return f"{'localhost' if ipaddress.ip_address(host).is_unspecified else in_url(host)}:{port}"


def _print_banner(embedded: EmbeddedServer | None, host: str, port: int) -> None:
    lines = [
        f"Red Nines is listening on http://{in_url(host)}:{port}",
        f"  Play:  http://{local_address(host, port)}/play",
        f"  Docs:  http://{local_address(host, port)}/docs",
    ]
    if embedded:
        lines.append(f"  Games: {printable(embedded.folder)}")
    print("\n".join(lines), flush=True)
