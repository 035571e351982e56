#!lua flags=allow-oom
-- Takes or renews a lease for one of a caller's open streams. Returns 0 if the caller is at its limit.
-- Leases expire, so the streams of a worker that has died stop counting.
-- KEYS: the caller's leases. ARGV: lease id, now, length of the lease in milliseconds, limit.
redis.set_repl(redis.REPL_NONE)
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', ARGV[2])
local held = redis.call('ZSCORE', KEYS[1], ARGV[1])
if not held and redis.call('ZCARD', KEYS[1]) >= tonumber(ARGV[4]) then return 0 end
redis.call('ZADD', KEYS[1], ARGV[2] + ARGV[3], ARGV[1])
redis.call('PEXPIRE', KEYS[1], ARGV[3])
return 1
