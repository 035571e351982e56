"""The service under plain gunicorn, with one more route that counts its live greenlets."""

import gc

from greenlet import greenlet

from rednines import create_app

app = create_app()


@app.get("/greenlets")
def count_greenlets():
    return str(sum(issubclass(type(one), greenlet) and not one.dead for one in gc.get_objects()))
