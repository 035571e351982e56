#!lua
-- Records that the shard can accept a play now, and returns its alarms: when each of its queues next has work.
-- KEYS: the shard's (see shard.lua). ARGV: now.
heartbeat(ARGV[1])
return redis.call('ZRANGE', alarms, 0, -1, 'WITHSCORES')
