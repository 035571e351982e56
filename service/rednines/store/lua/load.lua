#!lua flags=allow-oom
-- Counts a request and reads a game. KEYS: game, counter. ARGV: limit, one more field to read.
return count(KEYS[2], ARGV[1]) or redis.call('HMGET', KEYS[1], 'commit', 'state', ARGV[2])
