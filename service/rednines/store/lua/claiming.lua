-- Claims due work by moving its score to the end of a lease. Only finishing the work removes it from the queue.
-- Returns the claimed members, and the time at which the queue's next work is due.
-- KEYS: the shard's (see shard.lua), the queue. ARGV: now, end of the lease, the most members to claim.
local function claim()
  local queue, now, lease_ends, count = KEYS[SHARD_KEYS + 1], unpack(ARGV)
  local due, members = redis.call('ZRANGEBYSCORE', queue, '-inf', now, 'WITHSCORES', 'LIMIT', 0, count), {}
  for i = 1, #due, 2 do
    members[#members + 1] = due[i]
    redis.call('ZADD', queue, lease_ends, due[i])
    -- Each claim overwrites a webhook's due time, so keep the time it first fell due for the metric of queue lag.
    if queue == outbox then redis.call('ZADD', claimed, 'NX', due[i + 1], due[i]) end
  end
  local name, next_at = string.match(queue, '%w+$'), redis.call('ZRANGE', queue, 0, 0, 'WITHSCORES')[2]
  if next_at then redis.call('ZADD', alarms, next_at, name) else redis.call('ZREM', alarms, name) end
  return members, next_at or false
end
