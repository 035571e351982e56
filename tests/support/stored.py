"""Editing a game in Redis, to reach in a moment what would take an hour or a thousand requests."""

import secrets

from rednines.rules.values import replace
from rednines.store.format import decode_game, encode_game
from rednines.store.keys import Keys


def shard_of(table):
    return Keys("rednines").of_game(table.id)


def edit_game(redis, table, edit):
    """`edit` takes the stored game, and returns the fields to change."""
    key = shard_of(table).game(table.id)
    game = decode_game(table.id, redis.client.hget(key, "state"))
    state = encode_game(replace(game, **edit(game)))
    redis.client.hset(key, mapping={"state": state, "commit": secrets.token_hex(8)})


def state_of(redis, table):
    return redis.client.hget(shard_of(table).game(table.id), "state")
