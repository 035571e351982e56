#!lua flags=allow-oom
-- Reschedules claimed work, unless a commit or another claim has changed its due time since it was claimed.
-- KEYS: the shard's, the queue. ARGV: member, end of the claim, new time.
local queue, member, claimed_until, due = KEYS[SHARD_KEYS + 1], unpack(ARGV)
if tonumber(redis.call('ZSCORE', queue, member)) == tonumber(claimed_until) then
  schedule(queue, member, due)
end
