"""`rednines webhooks`: the deliveries that are failing, and sending them again."""

from collections.abc import Sequence

from rednines.application import deliveries
from rednines.application.service import Service
from rednines.jobs.delivery import WebhookClient
from rednines.jobs.webhooks import is_passed_turn
from rednines.migration import adopt_failures
from rednines.settings import SettingError
from rednines.store.format import Unreadable
from rednines.store.outbox import Failed, Pair
from rednines.table.view import timestamp

# Enough events to show whether a turn has passed.
_LOOK_AHEAD = 1000


def webhooks(service: Service, resend: bool, ids: Sequence[str]) -> int:
    adopt_failures(service)  # No worker of this release may have run yet.
    chosen = _chosen(list(deliveries.of_all_tenants(service)), ids)
    if not chosen:
        print("No delivery has failed.")
    resender = _Resender(service)
    for failed in chosen:
        host = deliveries.shown(service, failed)["host"] or "(not configured)"
        about = (
            failed.delivery.id,
            timestamp(failed.delivery.at),
            failed.tenant,
            failed.type,
            host,
        )
        print(*about, resender.resend(failed) if resend else _state(failed), sep="  ")
    return 1 if resender.held_up else 0


def _chosen(failed: list[Failed], ids: Sequence[str]) -> list[Failed]:
    known = {name for one in failed for name in (one.delivery.id, one.delivery.game_id)}
    if unknown := [name for name in ids if name not in known]:
        raise SettingError(f"No failed delivery matches {unknown[0]!r}. See `rednines webhooks`.")
    return [one for one in failed if not ids or {one.delivery.id, one.delivery.game_id} & {*ids}]


def _state(failed: Failed) -> str:
    outlook = f"next attempt at {timestamp(failed.due)}" if failed.due else "given up"
    return f"{outlook}  attempt {failed.attempts}: {failed.error}"


class _Resender:
    """Sends from this process, so that it can tell each outcome, and needs no running worker."""

    def __init__(self, service: Service) -> None:
        self.held_up: set[Pair] = set()
        self._service = service
        self._failures = service.store.failures
        self._clients: dict[str, WebhookClient] = {}

    def resend(self, failed: Failed) -> str:
        """Returns the outcome."""
        delivery = failed.delivery
        if failed.due:  # Sent from here, it would arrive twice.
            self._failures.make_due([delivery], self._service.now())
            return "left to the service, which tries it now"
        try:
            page = self._service.store.games.read(delivery.game_id, delivery.seq - 1, _LOOK_AHEAD)
        except Unreadable as error:
            return self._hold_up(delivery.pair, f"cannot be read: {error}")
        if not page or not page.events:
            return "dropped: the game has just gone"
        event, *later = page.events
        if is_passed_turn(event, later):
            outcome = "dropped: the turn has passed"
        elif delivery.pair in self.held_up:
            return "not sent: an earlier one of this game failed"
        elif not (client := self._client(delivery.endpoint_id)):
            return self._hold_up(delivery.pair, "failed: its endpoint is not configured")
        elif failure := client.deliver(page.snapshot.game, event):
            return self._hold_up(delivery.pair, f"failed: {failure.reason}")
        else:
            outcome = "delivered"
        self._failures.clear(failed.tenant, delivery)
        return outcome

    def _hold_up(self, pair: Pair, outcome: str) -> str:
        self.held_up.add(pair)
        return outcome

    def _client(self, endpoint_id: str) -> WebhookClient | None:
        endpoint = self._service.tenants.roster.endpoints.get(endpoint_id)
        if endpoint and endpoint_id not in self._clients:
            self._clients[endpoint_id] = WebhookClient(
                endpoint, self._service.settings.webhook_proxy, self._service.clock
            )
        return self._clients.get(endpoint_id)
