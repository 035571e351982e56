"""`rednines games`: list the unreadable games, delete games by id, or abort all games."""

from collections.abc import Sequence

from rednines.access.tokens import GAME_ID
from rednines.application.queries import unreadable_games
from rednines.application.service import Service
from rednines.application.transaction import change_game
from rednines.settings import SettingError
from rednines.store.format import Unreadable
from rednines.table import management
from rednines.table.events import Change
from rednines.table.game import Actor, Game, Millis


def list_unreadable(service: Service) -> int:
    lines = [f"{one.game_id}  {one}" for one in unreadable_games(service.store)]
    print("\n".join(lines) or "No game has been found unreadable.")
    return 0


def delete(service: Service, ids: Sequence[str]) -> int:
    """Delete games without a `Transaction`, which could not load an unreadable one."""
    if wrong := [given for given in ids if not GAME_ID.fullmatch(given)]:
        raise SettingError(f"{wrong[0]!r} is not a game's id.")
    store, status = service.store, 0
    for game_id in ids:
        if store.client.call("EXISTS", store.keys.of_game(game_id).game(game_id)):
            store.games.delete(game_id)
            print(f"{game_id}  deleted")
        else:
            print(f"{game_id}  no such game")
            status = 1
    return status


def abort_all(service: Service, tenant: str | None, is_confirmed: bool) -> int:
    """Abort, or only count, unfinished games. Returns 1 if an unreadable game was skipped."""
    count, status = 0, 0
    for game_ids in service.store.queues.game_ids():
        for found in service.store.games.load_each(game_ids):
            if isinstance(found, Unreadable):
                print(f"{found.game_id}  skipped: {found}")
                status = 1
            elif not found.game.is_over and tenant in (None, found.game.tenant):
                count += _abort(service, found.game.id) if is_confirmed else 1
    if tenant and not count and tenant not in service.tenants.roster.names:
        raise SettingError(f"{tenant!r} is no tenant in these settings, and has no game to abort.")
    games = f"{count} game{'s' * (count != 1)}"
    print(f"Aborted {games}." if is_confirmed else f"This would abort {games}. Add --yes to do it.")
    return status


def _abort(service: Service, game_id: str) -> bool:
    def abort_unless_over(game: Game, now: Millis) -> Change:
        return Change(game) if game.is_over else management.abort(game, now, Actor.OPERATOR)

    tx = change_game(service, game_id, abort_unless_over)
    return bool(tx and tx.changes[0].events)
