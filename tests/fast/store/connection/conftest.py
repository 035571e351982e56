import pytest

from tests.support.topologies import Node


@pytest.fixture
def start(servers):
    """Starts a Redis with these configuration lines. Teardown kills it, to save time."""

    def start_node(*lines, **options):
        node = Node(servers.folder("node"), list(lines), **options)
        servers.callback(node.kill)
        return node.start()

    return start_node
