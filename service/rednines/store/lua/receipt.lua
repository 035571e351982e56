#!lua
-- Keeps the receipt of a request that changed nothing, if the game is still as it was loaded.
-- KEYS: game. ARGV: commit id, the receipt as JSON.
local receipt = cjson.decode(ARGV[2])
local commit, earlier = unpack(redis.call('HMGET', KEYS[1], 'commit', receipt.field))
if commit ~= ARGV[1] or earlier then return 0 end
keep_receipt(KEYS[1], receipt)
return 1
