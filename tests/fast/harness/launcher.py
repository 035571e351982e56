"""The `servers` fixture of the first tier."""

from tests.fast.harness.instance import InProcessInstance
from tests.fast.harness.timeline import Timeline
from tests.support.launcher import Launcher, check_log
from tests.support.servers import RedisServer


class InProcessLauncher(Launcher):
    """Its instances run in this process. They and its receivers all go by `clock`."""

    def __init__(self, folders):
        super().__init__(folders)
        self.clock = Timeline()

    def redis(self, **options):
        """It neither waits for the disk nor takes time to stop, since no test needs its files."""
        server = RedisServer(self.folder("redis"), **{"appendfsync": "no"} | options)
        self.callback(server.kill)
        return server.start()

    def receiver(self, *arguments, **options):
        time = {"now": lambda: self.clock.now, "wait_until": self.clock.advance_until}
        return super().receiver(*arguments, **time | options)

    def instance(self, redis, **settings):
        """`redis_url` may name a proxy before `redis`. The rate limits are the default ones."""
        usual = {"redis_url": redis.url, "rate_limits": None}
        instance = InProcessInstance(self.clock, redis, usual | settings)
        self.callback(check_log, instance)
        return self.run(instance)

    def serve(self, redis=None, **settings):
        """A real `rednines serve`, which goes by real time."""
        return super().instance(redis, **settings)
