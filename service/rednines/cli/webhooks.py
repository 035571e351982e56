"""`rednines webhooks`: the deliveries that were given up, and sending them again."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from rednines.application.service import Service
from rednines.jobs.delivery import Failure, WebhookClient
from rednines.jobs.webhooks import is_passed_turn
from rednines.settings import SettingError
from rednines.store.format import Unreadable
from rednines.store.outbox import Delivery, Pair
from rednines.store.redis_store import Store
from rednines.table.view import timestamp

# Enough events to show whether a turn has passed.
_LOOK_AHEAD = 1000
_NOT_CONFIGURED = Failure("its endpoint is not configured")


def webhooks(service: Service, resend: bool, ids: Sequence[str]) -> int:
    service.now()  # A delivery is signed with Redis's time.
    failed = _chosen(service.store.outbox.failed(), ids)
    if not failed:
        print("No delivery has failed.")
    endpoints = service.tenants.roster.endpoints
    clients = {
        endpoint_id: WebhookClient(endpoints[endpoint_id], service.settings.webhook_proxy)
        for endpoint_id in endpoints.keys() & {delivery.endpoint_id for delivery in failed}
    }
    held_up: set[Pair] = set()
    for delivery in failed:
        _handle(service.store, delivery, clients.get(delivery.endpoint_id), resend, held_up)
    return 1 if resend and held_up else 0


def _chosen(failed: list[Delivery], ids: Sequence[str]) -> list[Delivery]:
    known = {name for delivery in failed for name in (delivery.id, delivery.game_id)}
    if unknown := [name for name in ids if name not in known]:
        raise SettingError(f"No failed delivery matches {unknown[0]!r}. See `rednines webhooks`.")
    return [one for one in failed if not ids or one.id in ids or one.game_id in ids]


def _handle(
    store: Store, delivery: Delivery, client: WebhookClient | None, resend: bool, held_up: set[Pair]
) -> None:
    """Print the delivery's line, after sending it if asked. `held_up` gains a pair that fails."""
    pair = Pair(delivery.game_id, delivery.endpoint_id)
    try:
        page = store.games.read(delivery.game_id, delivery.seq - 1, _LOOK_AHEAD if resend else 1)
    except Unreadable as error:
        print(f"{delivery.id}  {timestamp(delivery.at)}  cannot be read: {error}")
        held_up.add(pair)
        return
    if not page or not page.events:
        return  # The game has just gone, and its deliveries with it.
    game, (event, *later) = page.snapshot.game, page.events
    # The host alone, since a URL's path or query may be a secret.
    target = urlsplit(client.endpoint.url.text).netloc if client else "(not configured)"
    line = f"{delivery.id}  {timestamp(event.at)}  {game.tenant}  {event.type}  {target}"
    if not resend:
        print(line)
    elif is_passed_turn(event, later):
        store.outbox.clear_failed(delivery)
        print(f"{line}  dropped: the turn has passed")
    elif pair in held_up:
        print(f"{line}  not sent: an earlier one of this game failed")
    elif failure := client.deliver(game, event) if client else _NOT_CONFIGURED:
        held_up.add(pair)
        print(f"{line}  failed: {failure.reason}")
    else:
        store.outbox.clear_failed(delivery)
        print(f"{line}  delivered")
