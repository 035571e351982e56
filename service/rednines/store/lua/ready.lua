#!lua flags=allow-oom
-- The readiness probe. Redis refuses this script whenever it would refuse a delete. KEYS: a marker key.
-- A server that has just started does not know that its disk is full until it writes. So the script writes more bytes
-- than saving a game does: once after each start of Redis, and then at most once a minute.
if redis.call('EXISTS', KEYS[1]) == 0 then
  redis.call('SET', KEYS[1], string.rep('.', 8192), 'PX', 1)
  -- The marker is not saved, so a restart removes it.
  redis.set_repl(redis.REPL_NONE)
  redis.call('SET', KEYS[1], '', 'PX', 60000)
end
return 1
