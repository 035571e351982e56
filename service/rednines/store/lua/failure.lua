#!lua flags=no-writes
-- Returns the record of a failed webhook delivery, and the time of its next attempt (false if it has been given up).
-- Returns nothing if the record is gone, or if the delivery was dropped: it is neither due for a retry nor given up.
-- KEYS: game, outbox, index. ARGV: game id, endpoint, seq, the record's field, its given-up entry.
local game, outbox, index = unpack(KEYS)
local id, endpoint, seq, field, given_up = unpack(ARGV)
local record, cursor = unpack(redis.call('HMGET', game, field, 'hook:' .. endpoint))
local is_ahead = cursor and tonumber(string.match(cursor, '%d+')) < tonumber(seq)
local due = is_ahead and redis.call('ZSCORE', outbox, id .. '|' .. endpoint)
if record and (due or redis.call('ZSCORE', index, given_up)) then return {record, due} end
