-- Counts one use in a window of a minute. Over the limit, returns the milliseconds left to wait.
local function count(key, limit)
  -- A counter is not worth a write to the disk or to a replica.
  redis.set_repl(redis.REPL_NONE)
  local uses = redis.call('INCR', key)
  if uses == 1 then redis.call('PEXPIRE', key, 60000) end
  if uses <= tonumber(limit) then return end
  local wait = redis.call('PTTL', key)
  if wait <= 60000 then return math.max(1, wait) end
  redis.call('DEL', key)  -- The clock has stepped back, which made the window longer.
end
