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
for endpoint in string.gmatch(endpoints, '%S+') do redis.call('ZREM', outbox, id .. '|' .. endpoint) end
set_entries(id, '')
redis.call('ZREMRANGEBYLEX', index, '[failed|' .. id .. '|', '(failed|' .. id .. '|~')
redis.call('PUBLISH', game, '')
