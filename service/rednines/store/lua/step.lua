#!lua flags=allow-oom
-- Records a step (a sudden jump) of Redis's clock. KEYS: status. ARGV: now, the step in milliseconds.
local now, step = tonumber(ARGV[1]), tonumber(ARGV[2])
local REPORTS, LONGEST_TURN = 10000, 7 * 24 * 3600 * 1000
local at, earlier = unpack(redis.call('HMGET', KEYS[1], 'stepped_at', 'step'))
local age = now - (tonumber(at) or 0)
if step < 0 then
  if age < 0 then redis.call('HSET', KEYS[1], 'stepped_at', now) end
  return
end
-- Every worker reports the same step, so a report soon after the last is ignored unless it is clearly larger.
-- A new step is added to the previous one if a single player's turn could span both, so that it is extended for both.
if age < REPORTS and step < earlier + 1000 then return end
redis.call('HSET', KEYS[1], 'stepped_at', now, 'step', step + (age < LONGEST_TURN + step and earlier or 0))
