"""Redis answers, but slowly, or not to this client."""

from rednines.store.connection.base import BUDGET_SECONDS
from rednines.store.connection.master import REPLY_SECONDS
from tests.support.client import HUMAN, code, new_key, ok
from tests.support.commands import one_line
from tests.support.cutter import Cutter, commits_in
from tests.support.servers import KEY, rednines
from tests.support.topologies import Node

PROMISED_SECONDS = 2


def test_a_request_of_several_slow_round_trips_is_refused(servers):
    """Each reply alone comes in time, so only the limit on their total can end the request."""
    proxy = servers.run(Cutter(servers.redis().port, commits_in))
    api = servers.instance(redis_url=f"redis://127.0.0.1:{proxy.port}", rate_limits="on").api
    api.create(key=KEY)
    request = {"json": {"seats": [HUMAN] * 4}, "auth": KEY}
    request["headers"] = {"Idempotency-Key": new_key()}

    proxy.delay = 1.2
    assert proxy.delay < REPLY_SECONDS < BUDGET_SECONDS < PROMISED_SECONDS
    assert code(api.post("/v1/games", **request)) == "unavailable"
    proxy.delay = 0
    assert api.post("/v1/games", **request).is_success
    assert len(ok(api.get("/v1/games", auth=KEY))["games"]) == 2


def test_a_server_in_protected_mode_is_refused_at_the_start(network, servers):
    network.add_address(outside := "192.0.2.1")
    node = servers.run(Node(servers.folder(), [f"bind 127.0.0.1 {outside}", "protected-mode yes"]))
    url = f"redis://{outside}:{node.port}"
    line = one_line(rednines("serve", "--bind", "127.0.0.1:0", redis_url=url))
    assert "protected mode; give it a password, or set protected-mode no" in line
