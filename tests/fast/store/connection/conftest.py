import pytest

from tests.support.topologies import Node


@pytest.fixture
def start(servers):
    """Starts a server with these lines of configuration. It is killed, which takes no time."""

    def start_node(*lines, **options):
        node = Node(servers.folder("node"), list(lines), **options)
        servers.callback(node.kill)
        return node.start()

    return start_node
