-- Counts a use in a window of a minute. Returns the milliseconds left to wait, if the limit had
-- been reached before it. So a low limit does not rule out a use that costs more.
local function count(key, limit, cost)
  -- A counter is not worth a write to the disk or to a replica.
  redis.set_repl(redis.REPL_NONE)
  local before = redis.call('INCR', key) - 1
  for _ = 2, tonumber(cost) do redis.call('INCR', key) end  -- An ACL need not allow INCRBY.
  if before == 0 then redis.call('PEXPIRE', key, 60000) end
  if before < tonumber(limit) then return end
  local wait = redis.call('PTTL', key)
  if wait <= 60000 then return math.max(1, wait) end
  redis.call('DEL', key)  -- The clock has stepped back, which made the window longer.
end
