"""The service with no jobs, no keep-alives and no end to a long poll: only a play wakes a reader.

So a message that is held back on its way never arrives, since nothing comes to push it out.
"""

from rednines.application.clock import Clock
from rednines.application.service import Service
from rednines.factory import make_app
from rednines.metrics import Metrics
from rednines.settings import read_settings

_DAY = 24 * 3600 * 1000


class QuietClock(Clock):
    def call_at(self, monotonic, callback):
        return super().call_at(monotonic + _DAY, callback)


app = make_app(Service(read_settings(), QuietClock(), Metrics()))
