-- Functions shared by the scripts that handle one game's webhook deliveries. Include this file after shard.lua.

-- Keeps the game in Redis until its webhooks are delivered, and returns when it would otherwise expire.
local function keep_for_deliveries(game, log, endpoint, owed, expires, now)
  note_endpoint(game, owed, endpoint)
  if expires then return expires end
  -- A game stored by release 1.x (format 1) has no `expires` field, so take the time from its key's own expiry.
  expires = redis.call('PEXPIRETIME', game)
  if expires < 0 then expires = now + BACKSTOP end
  redis.call('HSET', game, 'expires', expires)
  expire_keys(game, log, expires + BACKSTOP)
  return expires
end

-- `failure` comes from `Failed.for_lua` in store/outbox.py. forget.lua needs the tenant to find the index entry.
local function note_failure(game, failure)
  redis.call('ZADD', index, 0, failure.entry)
  redis.call('HSET', game, 'tenant', failure.tenant, failure.field, failure.record)
end
