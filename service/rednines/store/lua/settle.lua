#!lua flags=allow-oom
-- Moves a webhook cursor, unless another sender has. Returns 1 if events are left to look at.
-- KEYS: game, events, outbox, index.
-- ARGV: outbox member, cursor field, its value as read, cursor, attempts, due time, failed entry.
local game, log, outbox, index = unpack(KEYS)
local member, field, as_read, cursor, attempts, due, failed = unpack(ARGV)

local current = redis.call('HGET', game, field)
if current and current ~= as_read then return 0 end
if current and failed ~= '' then redis.call('ZADD', index, 0, failed) end
if not current or tonumber(cursor) >= redis.call('LLEN', log) then
  redis.call('HDEL', game, field)
  redis.call('ZREM', outbox, member)
  return 0
end
redis.call('HSET', game, field, cursor .. ' ' .. attempts)
redis.call('ZADD', outbox, due, member)
return 1
