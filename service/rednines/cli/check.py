"""`rednines check`: run the start-up checks and list every problem, without serving."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from rednines import logs
from rednines.preflight import check_settings
from rednines.server.embedded import EmbeddedServer
from rednines.server.serve import require_redis, with_anonymous_default
from rednines.settings import SettingError, Settings
from rednines.settings.variables import read_each_setting

_ABOUT_CALLERS = {"api_keys", "tenants", "webhooks", "allow_anonymous", "bind"}
_ABOUT_REDIS = {"redis_url", "data_dir", "key_prefix"}


def check(environ: Mapping[str, str]) -> int:
    settings, wrong = read_each_setting(environ)
    logs.configure(settings)
    faults = list(wrong.values())
    # An invalid setting has its default here, so checks that use it would report false problems.
    if not wrong.keys() & _ABOUT_CALLERS:
        faults += _faults_of(lambda: check_settings(with_anonymous_default(settings)))
    if not wrong.keys() & _ABOUT_REDIS:
        faults += _faults_of(lambda: _check_redis(settings))
    print("\n".join(faults) or "No fault found.")
    return 1 if faults else 0


def _check_redis(settings: Settings) -> None:
    if settings.redis_url:
        require_redis(settings, is_embedded=False, is_start=False)
    elif (embedded := EmbeddedServer(settings.data_dir)).answers():
        require_redis(replace(settings, redis_url=embedded.url), is_embedded=True, is_start=False)
    else:
        print("No Redis URL is set, and the embedded server is not running: it was not checked.")


def _faults_of(action: Callable[[], None]) -> list[str]:
    try:
        action()
    except SettingError as error:
        return list(error.args)
    return []
