#!lua flags=no-writes
-- Returns, for each command given, 'allowed', 'denied' (by the ACL) or 'missing' (from the server).
-- ARGV: a JSON list of commands.
redis.set_repl(redis.REPL_NONE)  -- Other scripts call set_repl, so fail here on a server that lacks it.
local verdicts = {}
for number, command in ipairs(cjson.decode(ARGV[1])) do
  local exists, is_allowed = pcall(redis.acl_check_cmd, unpack(command))
  verdicts[number] = not exists and 'missing' or is_allowed and 'allowed' or 'denied'
end
return verdicts
