"""The floor of the stack: a Flask route that does nothing."""

import gc

from flask import Flask

app = Flask(__name__)


@app.get("/healthz")
def answer():
    return {"status": "ok"}


# As `rednines serve` does, so that the ratio gains nothing by it.
gc.freeze()
gc.set_threshold(2500, 800)
