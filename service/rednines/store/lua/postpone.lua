#!lua flags=allow-oom
-- Reschedules queued work that a worker has claimed (leased), unless a commit or another claim has since moved it.
-- KEYS: the ten keys that shard.lua names, then the queue. ARGV: member, end of the claim, new time.
local queue, member, claimed_until, due = KEYS[SHARD_KEYS + 1], unpack(ARGV)
if tonumber(redis.call('ZSCORE', queue, member)) == tonumber(claimed_until) then
  schedule(queue, member, due)
end
