#!lua flags=allow-oom
-- Removes a game and every trace of it, or with 'if expired' only the traces of one that is gone.
-- KEYS: the shard's, game, events. ARGV: game id, 'now' or 'if expired', endpoints.
local game, log = KEYS[7], KEYS[8]
local id, when, endpoints = unpack(ARGV)

if when == 'if expired' and redis.call('EXISTS', game) == 1 then
  redis.call('ZADD', expiry, 'GT', redis.call('PEXPIRETIME', game), id)
  return
end
redis.call('DEL', game, log)
for _, queue in ipairs({clocks, bots, expiry}) do redis.call('ZREM', queue, id) end
local owed = {}
for endpoint in string.gmatch(endpoints, '%S+') do owed[#owed + 1] = id .. '|' .. endpoint end
if #owed > 0 then redis.call('ZREM', outbox, unpack(owed)) end
redis.call('ZREMRANGEBYLEX', index, '[failed|' .. id .. '|', '(failed|' .. id .. '|~')
set_entries(id, '')
redis.call('PUBLISH', game, '')
