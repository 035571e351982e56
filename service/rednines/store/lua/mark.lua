#!lua flags=allow-oom
-- Sets a mark in a shard's status, even while Redis is full. KEYS: status. ARGV: the mark's name.
redis.call('HSET', KEYS[1], ARGV[1], 1)
