"""The benchmark's baseline: a Flask route that does nothing."""

from flask import Flask

from rednines.server.garbage import tune_collector

app = Flask(__name__)


@app.get("/healthz")
def answer():
    return {"status": "ok"}


# Tune the garbage collector as `rednines serve` does, so that the comparison is fair.
tune_collector()
