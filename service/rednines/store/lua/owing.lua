-- What the scripts that deal with one game's deliveries share. It comes after shard.lua.

-- Makes the game wait for its deliveries, and returns when it would expire without them.
local function keep_for_deliveries(game, log, endpoint, owed, expires, now)
  note_endpoint(game, owed, endpoint)
  if expires then return expires end
  -- A game in format 1 is removed by Redis alone.
  expires = redis.call('PEXPIRETIME', game)
  if expires < 0 then expires = now + BACKSTOP end
  redis.call('HSET', game, 'expires', expires)
  expire_keys(game, log, expires + BACKSTOP)
  return expires
end

-- `failure` is from store/outbox.py. The tenant is kept so that forget.lua can find the entry.
local function note_failure(game, failure)
  redis.call('ZADD', index, 0, failure.entry)
  redis.call('HSET', game, 'tenant', failure.tenant, failure.field, failure.record)
end
