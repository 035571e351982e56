"""The floor of the stack: a Flask route that does nothing."""

from flask import Flask

from rednines.server.garbage import tune_collector

app = Flask(__name__)


@app.get("/healthz")
def answer():
    return {"status": "ok"}


# As `rednines serve` does, so that the ratio gains nothing by it.
tune_collector()
