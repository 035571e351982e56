#!lua flags=allow-oom
-- Claims due work by moving it a little into the future; only finishing the work removes it.
-- KEYS: queue. ARGV: now, end of the lease, count.
local due = redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', ARGV[1], 'LIMIT', 0, ARGV[3])
for _, member in ipairs(due) do redis.call('ZADD', KEYS[1], ARGV[2], member) end
return due
