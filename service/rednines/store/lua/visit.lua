#!lua flags=allow-oom
-- Reads a game for a caller. If the game knows that caller, the request also counts against its
-- limit and as its seat's presence. A made-up token gets neither.
-- KEYS: game, events, counter, presence. ARGV: the field of a receipt; the start of the token's
-- hash, or @tenant; the seat that a tenant acts for; limit; now; the end of the presence.
local field, whose, seat, limit, now, recent_until = unpack(ARGV)
local game = load(KEYS[1], KEYS[2], field)
local callers = game[4] or ''  -- as `caller_list` in store/commits.py writes them
local _, found = string.find(callers, ' ' .. whose .. ' ', 1, true)
if not found then return game end
local wait = limit ~= '' and count(KEYS[3], limit, 1)
if wait then return wait end

local occupant = string.match(callers, seat == '' and '^ (%d+%-%d+) ' or ' (' .. seat .. '%-%d+) ', found)
if occupant and note_recent(KEYS[4], occupant, now, recent_until) then
  redis.call('PUBLISH', KEYS[1], 'presence')
end
return game
