#!lua flags=allow-oom
-- Records that a player's connection is open or has closed. A member's score is the time until which it counts as
-- connected, so the connections of a worker that has died expire by themselves.
-- KEYS: game, presence. ARGV: now; the seat's occupant; connection id; when the open connection expires, or '' if it
-- has closed; until when the player still counts as connected after it closes.
local game, presence = unpack(KEYS)
local now, occupant, connection, open_until, recent_until = unpack(ARGV)
if redis.call('EXISTS', game) == 0 then return end
redis.set_repl(redis.REPL_NONE)
local member, is_news = occupant .. ':' .. connection, nil
if open_until ~= '' then
  is_news = redis.call('ZADD', presence, open_until, member) == 1
  redis.call('PEXPIRE', presence, 60000)
else
  is_news = note_recent(presence, occupant, now, recent_until)
  is_news = connection ~= '' and redis.call('ZREM', presence, member) == 1 or is_news
end
redis.call('ZREMRANGEBYSCORE', presence, '-inf', now)
if is_news then redis.call('PUBLISH', game, 'presence') end
