#!lua
-- Claims games whose turn is to be timed out or taken, and says what has interrupted their clocks.
-- Redis refuses this script wherever it would refuse a play, so such a time counts as an outage.
local members, next_at = claim()
heartbeat(ARGV[1])
return {members, next_at, redis.call('HMGET', status, 'recovered_at', 'stepped_at', 'step', 'held')}
