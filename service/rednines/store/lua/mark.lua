#!lua flags=allow-oom
-- Sets a flag in a shard's status hash, even while Redis is out of memory. KEYS: status. ARGV: the flag's name.
redis.call('HSET', KEYS[1], ARGV[1], 1)
