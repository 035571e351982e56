"""`rednines serve` without background jobs, whose work depends on time and would skew counts."""

import sys

from gunicorn.config import Timeout

from rednines.cli.main import main
from rednines.server import master

load = master._Application.load


def load_without_jobs(application):
    from rednines import app

    assert app.Jobs.start
    app.Jobs.start = lambda jobs: None
    # Under valgrind on a busy machine, a request would exceed the usual time limits for Redis.
    for name, module in sys.modules.items():
        if name.startswith("rednines.store.connection."):
            for limit in {"BUDGET_SECONDS", "REPLY_SECONDS"} & vars(module).keys():
                setattr(module, limit, getattr(module, limit) * 30)
    return load(application)


master._Application.load = load_without_jobs
Timeout.default = 0  # Under valgrind, a worker may take longer to start than gunicorn allows.
sys.argv[1:] = ["serve"]
sys.exit(main())
