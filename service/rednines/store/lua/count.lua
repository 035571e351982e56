-- Counts `cost` uses against a rate limit with a one-minute window. Returns the milliseconds to wait if the limit had
-- already been reached. Only earlier uses are compared with it, so a cost above the limit can still pass.
local function count(key, limit, cost)
  -- A counter is not worth a write to the disk or to a replica.
  redis.set_repl(redis.REPL_NONE)
  local before = redis.call('INCR', key) - 1
  for _ = 2, tonumber(cost) do redis.call('INCR', key) end  -- An ACL need not allow INCRBY.
  if before == 0 then redis.call('PEXPIRE', key, 60000) end
  if before < tonumber(limit) then return end
  local wait = redis.call('PTTL', key)
  if wait <= 60000 then return math.max(1, wait) end
  redis.call('DEL', key)  -- Redis's clock has stepped back and made the window too long, so start a new one.
end
