#!lua
-- Leases games that are due for a timeout or a bot's turn. Also returns the outages, clock jumps and operator's hold
-- for which deadlines must be extended. Redis refuses this script whenever it would refuse a play. The shard's
-- heartbeat (see shard.lua) then stops, and the gap counts as an outage.
local members, next_at = claim()
heartbeat(ARGV[1])
return {members, next_at, redis.call('HMGET', status, 'recovered_at', 'stepped_at', 'step', 'held')}
