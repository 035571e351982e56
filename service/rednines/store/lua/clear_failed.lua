#!lua flags=allow-oom
-- Removes the record of a failed webhook delivery. That record may be all that kept its game past its expiry, so the
-- game is queued again for the job that removes expired games.
-- KEYS: the ten keys that shard.lua names, then game, events.
-- ARGV: game id, the record's field, its index entry, its given-up index entry.
local game, id, field = KEYS[SHARD_KEYS + 1], ARGV[1], ARGV[2]
local expires = redis.call('HGET', game, 'expires')
redis.call('HDEL', game, field)
redis.call('ZREM', index, unpack(ARGV, 3))
if expires then sweep_by(id, expires) end
