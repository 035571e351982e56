#!lua
-- Claims games that are due for a timeout or a bot's turn, and returns what has interrupted the shard's turn clocks.
-- Redis refuses this script whenever it would refuse a play. The heartbeat then stops, which counts as an outage.
local members, next_at = claim()
heartbeat(ARGV[1])
return {members, next_at, redis.call('HMGET', status, 'recovered_at', 'stepped_at', 'step', 'held')}
