"""What a search and an export cost as the stored games grow."""

from functools import partial

from rednines.access.tokens import new_game_id
from rednines.application.clock import Clock
from rednines.settings import Settings
from rednines.store.redis_store import Store
from rednines.table.events import Change
from rednines.table.view import timestamp
from tests.support.servers import KEY
from tests.support.tables import new_game
from tests.tools.bench import games, wire
from tests.tools.bench.measures import interleaved, ratio
from tests.tools.bench.rig import Rig, cost_of
from tests.tools.bench.rows import at_most

_PAGE = 20
_DAY = 24 * 3600 * 1000


async def growth(size, tick):
    """The games that are asked for are the oldest, so a scan would have to pass all the others."""
    counts = {"few": size.stored_games // 10, "many": size.stored_games}
    start = Clock().now() - _DAY
    paths = {
        "search for one match": "/v1/games?metadata_name=match&metadata_value=0",
        "search by two filters": "/v1/games?metadata_name=stake&metadata_value=5&external_id=u42",
        "search by time": f"/v1/games?created_before={timestamp(start + _PAGE)}",
        "export": "/v1/exports?external_id=u42",
    }
    with Rig() as rig:
        trials = {}
        for name, count in counts.items():
            redis = rig.redis()
            _fill(redis, count, start)
            instance = rig.instance(redis)
            for what, path in paths.items():
                trials[f"{what} {name}"] = partial(_ask, size, path, instance, redis)
        found = await interleaved(size, tick, **dict(sorted(trials.items())))
    rows = []
    for what in paths:
        value, note = ratio(found[f"{what} few"], found[f"{what} many"])
        measure = f"{what}, {counts['many']:,} games / {counts['few']:,}"
        rows.append(at_most(measure, value, 1.2, note.replace("; ", "; with fewer it is ")))
    return rows


def _fill(redis, count, start):
    """Store one page of finished games of one player, and then newer games of other players."""
    store, opened = Store(Settings(redis_url=redis.url)).games, new_game()
    steps = games.script(4, 0)
    whole = steps[-1].change.game, opened.events + [e for s in steps for e in s.change.events]
    for number in range(count):
        game, events = whole if number < _PAGE else (opened.game, opened.events)
        change = Change(game)
        change.events += events
        change.update(id=new_game_id(number % 16), tenant="acme", created_at=start + number)
        change.update(metadata={"match": str(number), "stake": "5"}, expires_at=start + 2 * _DAY)
        change.update_seat(0, external_id="u42" if number < _PAGE else f"p{number % 1000}")
        assert store.commit([change], {}, Clock().now())


async def _ask(size, path, instance, redis):
    # An export costs far more than a list, and each trial should take about a second.
    times = max(size.requests // (400 if "exports" in path else 40), 1)
    run = [wire.request("GET", path, KEY)] * times
    answers = []

    async def work():
        answers.extend(await wire.flat_out(instance.port, [run], 200))

    cost = await cost_of(work(), times, instance, redis)
    assert len(wire.json_of(answers[-1])["games"]) == (1 if "match" in path else _PAGE)
    return cost
