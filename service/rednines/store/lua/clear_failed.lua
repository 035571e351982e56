#!lua flags=allow-oom
-- Forgets that a delivery has failed. Its game may have been kept past its expiry for that alone.
-- KEYS: the shard's, game, events. ARGV: game id, the record's field, its entry, its given-up entry.
local game, id, field = KEYS[SHARD_KEYS + 1], ARGV[1], ARGV[2]
local expires = redis.call('HGET', game, 'expires')
redis.call('HDEL', game, field)
redis.call('ZREM', index, unpack(ARGV, 3))
if expires then sweep_by(id, expires) end
