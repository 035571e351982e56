#!lua flags=allow-oom
-- A write that every replica gets, even while Redis is full, for WAIT to follow. KEYS: status.
redis.call('HSET', KEYS[1], 'marked', 1)
