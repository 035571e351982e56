#!lua flags=allow-oom
-- Reads a game, and counts the request if the game knows the token; a made-up one gets no counter.
-- KEYS: game, events, counter. ARGV: the field of a receipt, the start of the token's hash, limit.
local game = load(KEYS[1], KEYS[2], ARGV[1])
local _, _, _, tokens = unpack(game)  -- each start of a hash, between spaces
local is_known = tokens and string.find(tokens, ' ' .. ARGV[2] .. ' ', 1, true)
return is_known and count(KEYS[3], ARGV[3]) or game
