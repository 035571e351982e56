"""The `servers` fixture of the first tier, tests/fast."""

from tests.fast.harness.instance import InProcessInstance
from tests.fast.harness.timeline import Timeline
from tests.support.launcher import Launcher, check_log
from tests.support.servers import RedisServer


class InProcessLauncher(Launcher):
    """Runs instances in this process. Instances and webhook receivers get the time from `clock`."""

    def __init__(self, folders):
        super().__init__(folders)
        self.clock = Timeline()

    def redis(self, **options):
        """Start a Redis that never syncs to disk and is killed at the end, since both save time."""
        server = RedisServer(self.folder("redis"), **{"appendfsync": "no"} | options)
        self.callback(server.kill)
        return server.start()

    def receiver(self, *arguments, **options):
        time = {"now": lambda: self.clock.now, "wait_until": self.clock.advance_until}
        return super().receiver(*arguments, **time | options)

    def instance(self, redis, **settings):
        """Start an instance with the default rate limits. `redis_url` may name a proxy."""
        usual = {"redis_url": redis.url, "rate_limits": None}
        instance = InProcessInstance(self.clock, redis, usual | settings)
        self.callback(check_log, instance)
        return self.run(instance)

    def serve(self, redis=None, **settings):
        """Start a real `rednines serve` process, which uses real time and not `clock`."""
        return super().instance(redis, **settings)
