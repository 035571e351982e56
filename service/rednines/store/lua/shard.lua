-- The first six KEYS of a script that changes a game.
local clocks, bots, expiry, outbox, index, entries = unpack(KEYS, 1, 6)

-- Replaces a game's index entries. They are listed apart from it, so as to outlive its expiry.
local function set_entries(id, listed)
  for entry in string.gmatch(redis.call('HGET', entries, id) or '', '%S+') do
    redis.call('ZREM', index, entry)
  end
  for entry in string.gmatch(listed, '%S+') do redis.call('ZADD', index, 0, entry) end
  if listed == '' then redis.call('HDEL', entries, id) else redis.call('HSET', entries, id, listed) end
end
