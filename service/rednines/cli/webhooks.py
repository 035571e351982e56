"""`rednines webhooks`: the deliveries that are failing, and having the service send them again."""

import math
from collections.abc import Iterable, Sequence

from rednines.application import deliveries
from rednines.application.service import Service
from rednines.jobs.webhooks import LEASE
from rednines.settings import SettingError
from rednines.store.outbox import Delivery, Failed
from rednines.table.game import Millis
from rednines.table.view import timestamp

_LONGEST_WAIT: Millis = 30_000


def webhooks(service: Service, resend: bool, ids: Sequence[str]) -> int:
    left = _failing(service)
    chosen = _chosen(list(left.values()), ids)
    if not chosen:
        print("No delivery has failed.")
    elif resend:
        chosen = _with_later_ones(chosen, left.values())
        deliveries.make_due(service, chosen)
        left = _wait_for_the_workers(service, chosen)
    for one in chosen:
        host = deliveries.shown(service, one)["host"] or "(not configured)"
        about = (one.delivery.id, timestamp(one.delivery.at), one.tenant, one.type, host)
        print(*about, _state(left[one.delivery]) if one.delivery in left else "delivered", sep="  ")
    return int(resend and any(one.delivery in left for one in chosen))


def _failing(service: Service) -> dict[Delivery, Failed]:
    return {one.delivery: one for one in deliveries.of_all_tenants(service)}


def _chosen(failed: list[Failed], ids: Sequence[str]) -> list[Failed]:
    known = {name for one in failed for name in (one.delivery.id, one.delivery.game_id)}
    if unknown := [name for name in ids if name not in known]:
        raise SettingError(f"No failed delivery matches {unknown[0]!r}. See `rednines webhooks`.")
    return [one for one in failed if not ids or {one.delivery.id, one.delivery.game_id} & {*ids}]


def _with_later_ones(chosen: list[Failed], failed: Iterable[Failed]) -> list[Failed]:
    """Add the later failed deliveries of the same game and endpoint, which are resent in order."""
    first = {one.delivery.pair: one.delivery.seq for one in reversed(chosen)}
    return [one for one in failed if one.delivery.seq >= first.get(one.delivery.pair, math.inf)]


def _wait_for_the_workers(service: Service, chosen: list[Failed]) -> dict[Delivery, Failed]:
    """Wait a limited time for the workers to retry `chosen`. Return all failing deliveries."""
    give_up_at = service.now() + _LONGEST_WAIT
    while True:
        service.clock.sleep(1)
        left, now = _failing(service), service.now()
        dues = [left[one.delivery].due for one in chosen if one.delivery in left]
        if now >= give_up_at or not any(due and due <= now + LEASE for due in dues):
            return left


def _state(failed: Failed) -> str:
    outlook = f"next attempt at {timestamp(failed.due)}" if failed.due else "given up"
    return f"{outlook}  attempt {failed.attempts}: {failed.error}"
