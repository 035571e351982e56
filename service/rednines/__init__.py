"""Red Nines, a REST service that referees the card game. Only `create_app` is public."""

import os
from typing import TYPE_CHECKING

from rednines.folders import choose_metrics_folder

if TYPE_CHECKING:
    from flask import Flask

__all__ = ["create_app"]


def create_app() -> "Flask":
    """The WSGI application, configured by the REDNINES_* environment variables."""
    choose_metrics_folder(os.getppid())
    # Imported late, so that gevent can patch the standard library first.
    from rednines.app import create_app

    return create_app()
