#!lua
-- Commits one game, or a game and its rematch. Returns 0 and writes nothing if either has changed since it was loaded.
-- Because of the `#!lua` line, a Redis that is out of memory refuses the whole script instead of stopping halfway.
-- KEYS: the shard's (see shard.lua), then each game's. ARGV: the commit as JSON, from store/commits.py, and then each
-- game's state. The states are passed outside the JSON, to save escaping and decoding such large strings.
local commit, states = cjson.decode(ARGV[1]), {unpack(ARGV, 2)}

local function is_as_loaded(game)
  local field = game.receipt and game.receipt.field or ''
  local stored_id, endpoints, archived, receipt =
    unpack(redis.call('HMGET', game.key, 'commit', 'endpoints', 'archived', field))
  game.has_owed = endpoints
  if stored_id ~= game.loaded_id or receipt then return false end
  if game.origin and redis.call('ZLEXCOUNT', index, '[' .. game.origin, '(' .. game.origin .. '~') > 0 then
    return false
  end
  return count_events(archived, game.log) == game.loaded_version
end

-- Reads the keys that the commit will write, so that a key of the wrong type fails the script before any write.
local function check_types(game)
  local sets = {clocks, bots, expiry, alarms}
  if #game.endpoints > 0 then sets[#sets + 1] = outbox end
  if game.archive_at then sets[#sets + 1] = archive end
  if game.entries then
    sets[#sets + 1] = index
    redis.call('HGET', entries, game.id)
  end
  for _, set in ipairs(sets) do redis.call('ZCARD', set) end
  if game.needs_heartbeat or game.results or game.erases then redis.call('HGET', status, 'beat_at') end
end

-- Returns the next number in the shard's list of game results, which is in commit order. The number is never below the
-- time in microseconds, so it keeps rising even after a failover or a restore has lost the latest numbers.
local function next_result()
  local last = tonumber(redis.call('HGET', status, 'last_result')) or 0
  local text = string.format('%016.0f', math.max(last + 1, commit.now * 1000))
  redis.call('HSET', status, 'last_result', text)
  return text
end

local function owe_webhooks(game)
  for _, endpoint in ipairs(game.endpoints) do
    game.has_owed = note_endpoint(game.key, game.has_owed, endpoint)
    -- A (game, endpoint) pair already in the outbox (the webhook queue) keeps its cursor, and its lease or retry delay.
    if redis.call('ZADD', outbox, 'NX', commit.now, game.id .. '|' .. endpoint) == 1 then
      redis.call('HSET', game.key, 'hook:' .. endpoint, game.loaded_version .. ' 0')
      set_alarm(outbox, commit.now)
    end
  end
end

local function write(game, state)
  redis.call('HSET', game.key, 'commit', commit.id, 'state', state)
  if game.tokens then redis.call('HSET', game.key, 'tokens', game.tokens) end
  -- Events are pushed in batches: a test sandbox can commit a whole game at once, which is more than Lua can unpack.
  for first = 1, #game.events, 1000 do
    redis.call('RPUSH', game.log, unpack(game.events, first, math.min(first + 999, #game.events)))
  end
  if game.receipt then keep_receipt(game.key, game.receipt) end
  owe_webhooks(game)

  schedule(clocks, game.id, game.clocks_at)
  schedule(bots, game.id, game.bots_at)
  if game.needs_heartbeat then heartbeat(commit.now) end
  if game.archive_at then schedule(archive, game.id, game.archive_at) end
  if game.results then game.entries = game.entries .. ' ' .. game.results .. next_result() .. '|' .. game.id end
  if game.entries then set_entries(game.id, game.entries) end
  if game.erases then note_erasure(commit.id) end

  -- Once a game has had a webhook to send, the service's expiry job removes it, after its deliveries. Redis's own
  -- expiry is then only a fallback, and is set later by BACKSTOP.
  if game.has_owed then redis.call('HSET', game.key, 'expires', game.kept_until) end
  expire_keys(game.key, game.log, game.kept_until + (game.has_owed and BACKSTOP or 0))
  sweep_by(game.id, game.kept_until)
  redis.call('PUBLISH', game.key, commit.id)
end

-- A script that stops keeps what it has written, so every check comes first.
for _, game in ipairs(commit.games) do
  if not is_as_loaded(game) then return 0 end
  check_types(game)
end
for number, game in ipairs(commit.games) do write(game, states[number]) end
return 1
