#!lua
-- Commits one game, or a game and its rematch, if each is still as it was loaded.
-- With a shebang, Redis refuses the whole script when it is out of memory.
-- KEYS: the shard's, then each game's hash and event list.
-- ARGV: now, commit id, receipt field, receipt, then nine values for each game.
local now, commit, receipt_field, receipt = unpack(ARGV, 1, 4)
local last = (#KEYS - 6) / 2 - 1

-- A script that stops keeps what it has written, so every check comes first.
for i = 0, last do
  local loaded_commit, origin = ARGV[5 + 9 * i], ARGV[6 + 9 * i]
  if (redis.call('HGET', KEYS[7 + 2 * i], 'commit') or '') ~= loaded_commit then return 0 end
  if origin ~= '' and redis.call('ZLEXCOUNT', index, '[' .. origin, '(' .. origin .. '~') > 0 then
    return 0
  end
end

for i = 0, last do
  local game, log = KEYS[7 + 2 * i], KEYS[8 + 2 * i]
  local state, new_events, expires_at, clock_at, bots_at, listed, endpoints =
    unpack(ARGV, 7 + 9 * i, 13 + 9 * i)
  local id = string.match(game, '%w+$')

  if i == 0 and receipt_field ~= '' then
    redis.call('HSET', game, 'commit', commit, 'state', state, receipt_field, receipt)
  else
    redis.call('HSET', game, 'commit', commit, 'state', state)
  end
  for endpoint in string.gmatch(endpoints, '%S+') do
    -- A pair that is already in the outbox keeps its cursor, and its lease or back-off.
    if redis.call('ZADD', outbox, 'NX', now, id .. '|' .. endpoint) == 1 then
      redis.call('HSET', game, 'hook:' .. endpoint, redis.call('LLEN', log) .. ' 0')
    end
  end
  local events = {}
  for event in string.gmatch(new_events, '[^\n]+') do events[#events + 1] = event end
  if #events > 0 then redis.call('RPUSH', log, unpack(events)) end

  if clock_at == '' then redis.call('ZREM', clocks, id) else redis.call('ZADD', clocks, clock_at, id) end
  if bots_at == '' then redis.call('ZREM', bots, id) else redis.call('ZADD', bots, bots_at, id) end
  if listed ~= '=' then set_entries(id, listed) end

  redis.call('PEXPIREAT', game, expires_at)
  redis.call('PEXPIREAT', log, expires_at)
  -- Too early is harmless, since the sweep looks before it acts; so most commits write nothing.
  redis.call('ZADD', expiry, 'LT', expires_at, id)
  redis.call('PUBLISH', game, commit)
end
return 1
