"""Runs one piece of claimed work, and handles its errors."""

import logging
from collections.abc import Callable

from rednines import logs
from rednines.store.connection.base import RedisFault, Unavailable
from rednines.store.format import Unreadable
from rednines.store.keys import Queue


def attempt(queue: Queue, task: Callable[[], None], game_id: str | None = None) -> Exception | None:
    """Run a task, and log any failure. Return the error only if a prompt retry would not help.

    A task that fails stays in its queue, and is claimed again when its lease ends.
    """
    try:
        task()
    except Unavailable as error:
        logs.event(logging.WARNING, "task put off", job=queue, game_id=game_id, reason=str(error))
    except Unreadable as error:
        fields = {"job": queue, "game_id": error.game_id, "reason": str(error)}
        logs.event(logging.ERROR, "game unreadable", **fields, fault=error.fault)
        return error
    except RedisFault as error:
        logs.event(logging.ERROR, "task failed", job=queue, game_id=game_id, reason=str(error))
        return error
    except Exception as error:
        logs.failure("task failed", job=queue, game_id=game_id)
        return error
    return None
