#!lua
-- Commits one game, or a game and its rematch, if each is still as it was loaded.
-- With a shebang, Redis refuses the whole script when it is out of memory.
-- KEYS: the shard's, the caller's counter, then each game's hash and event list.
-- ARGV: the seven values below, then VALUES values for each game.
-- `quiet_party` names the caller if the commit adds no event.
local now, commit, receipt_field, receipt, quiet_party, publish_commands, limit = unpack(ARGV, 1, 7)
local VALUES = 11
local HEARTBEAT_AHEAD = 35000
local last = (#KEYS - SHARD_KEYS - 1) / 2 - 1

-- A script that stops keeps what it has written, so every check comes first.
local owed_before = {}
for i = 0, last do
  local loaded_commit, creation = unpack(ARGV, 8 + VALUES * i, 9 + VALUES * i)
  local stored = redis.call('HMGET', KEYS[SHARD_KEYS + 2 + 2 * i], 'commit', 'endpoints', receipt_field)
  if (stored[1] or '') ~= loaded_commit or (i == 0 and stored[3]) then return 0 end
  if creation ~= '' and redis.call('ZLEXCOUNT', index, '[' .. creation, '(' .. creation .. '~') > 0 then
    return 0
  end
  redis.call('LLEN', KEYS[SHARD_KEYS + 3 + 2 * i])  -- fails if the key is of another type
  owed_before[i] = stored[2]
end
-- A request that was decided on a worker's copy of the game has not been counted yet.
if limit ~= '' and count(KEYS[SHARD_KEYS + 1], limit) then return 0 end

-- Results are numbered in the order of their commits. Starting from the time keeps the numbers
-- rising even when a failover or a restore has lost the latest of them.
local function next_result()
  local number = math.max((redis.call('HGET', status, 'last_result') or 0) + 1, now * 1000)
  local text = string.format('%016.0f', number)
  redis.call('HSET', status, 'last_result', text)
  return text
end

for i = 0, last do
  local game, log = KEYS[SHARD_KEYS + 2 + 2 * i], KEYS[SHARD_KEYS + 3 + 2 * i]
  local state, tokens, new_events, expires_at, clock_at, bots_at, listed, ending, endpoints =
    unpack(ARGV, 10 + VALUES * i, 18 + VALUES * i)
  local id = string.match(game, '%w+$')

  local has_receipt = i == 0 and receipt_field ~= ''
  if has_receipt and quiet_party == '' then
    redis.call('HSET', game, 'commit', commit, 'state', state, 'tokens', tokens, receipt_field, receipt)
  else
    redis.call('HSET', game, 'commit', commit, 'state', state, 'tokens', tokens)
    if has_receipt then keep_quiet_receipt(game, receipt_field, receipt, quiet_party) end
  end

  local owed = owed_before[i]
  for endpoint in string.gmatch(endpoints, '%S+') do
    owed = note_endpoint(game, owed, endpoint)
    -- A pair that is already in the outbox keeps its cursor, and its lease or back-off.
    if redis.call('ZADD', outbox, 'NX', now, id .. '|' .. endpoint) == 1 then
      redis.call('HSET', game, 'hook:' .. endpoint, count_events(game, log) .. ' 0')
      set_alarm(outbox, now)
    end
  end
  local events = {}
  for event in string.gmatch(new_events, '[^\n]+') do events[#events + 1] = event end
  if #events > 0 then redis.call('RPUSH', log, unpack(events)) end

  schedule(clocks, id, clock_at)
  schedule(bots, id, bots_at)
  if clock_at ~= '' and clock_at - now < HEARTBEAT_AHEAD then heartbeat(now) end

  -- `ending` is set by the commit that ends a game: when to archive it, and its list of results.
  local archive_at, results = string.match(ending, '(%d+) (%S*)')
  if archive_at then schedule(archive, id, archive_at) end
  if archive_at and results ~= '' then listed = listed .. ' ' .. results .. next_result() .. '|' .. id end
  if listed ~= '=' then set_entries(id, listed) end

  -- A game that has owed webhooks is removed by the sweep, which waits for its deliveries.
  if owed then redis.call('HSET', game, 'expires', expires_at) end
  expire_keys(game, log, owed and expires_at + BACKSTOP or expires_at)
  sweep_by(id, expires_at)
  publish(publish_commands, game, commit)
end
return 1
