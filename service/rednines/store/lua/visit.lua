#!lua flags=allow-oom
-- Loads a game for a request. If the caller is in the game's list of callers, the request also counts against the
-- caller's rate limit and marks its seat as connected. An unknown token does neither.
-- Returns the game, or the milliseconds to wait if the caller is over its rate limit.
-- KEYS: game, events, rate limit counter, presence. ARGV: the field of an idempotency receipt; the start of the token's
-- hash, or @tenant; the seat that a tenant acts for; limit; now; until when the seat counts as connected.
local field, whose, seat, limit, now, recent_until = unpack(ARGV)
local game = load(KEYS[1], KEYS[2], field)
local callers = game[4] or ''  -- `caller_list` in store/commits.py defines the format.
local _, found = string.find(callers, ' ' .. whose .. ' ', 1, true)
if not found then return game end
local wait = limit ~= '' and count(KEYS[3], limit, 1)
if wait then return wait end

local occupant = string.match(callers, seat == '' and '^ (%d+%-%d+) ' or ' (' .. seat .. '%-%d+) ', found)
if occupant and note_recent(KEYS[4], occupant, now, recent_until) then
  redis.call('PUBLISH', KEYS[1], 'presence')
end
return game
