"""Starts the servers that a test asks for, and stops them after it."""

from contextlib import ExitStack

from tests.support.client import Api
from tests.support.receiver import Receiver
from tests.support.secrets import secrets_in
from tests.support.servers import Instance, RedisServer


class Launcher(ExitStack):
    """The `servers` fixture. It stops the servers in the reverse order of their start."""

    def __init__(self, folders):
        super().__init__()
        self._folders = folders

    def run(self, server):
        self.callback(server.stop)
        return server.start()

    def folder(self, name="server"):
        return self._folders.mktemp(name)

    def redis(self, **options):
        return self.run(RedisServer(self.folder("redis"), **options))

    def receiver(self, *arguments, **options):
        return self.run(Receiver(*arguments, **options))

    def instance(self, redis=None, **settings):
        """Start the service on `redis` or `redis_url`, or with neither on its embedded Redis."""
        folder = self.folder("instance")
        place = {"redis_url": redis and redis.url, "data_dir": folder / "data"}
        instance = Instance(folder, **place | settings)
        instance.api = self.enter_context(Api(instance.url))
        self.callback(check_log, instance)
        return self.run(instance)


def check_log(instance):
    assert not secrets_in(instance.log), "the log holds a secret"
