-- Counts a player as connected until `recent_until`. Returns true unless they were already counted as recent.
local function note_recent(presence, occupant, now, recent_until)
  redis.set_repl(redis.REPL_NONE)
  local member, millis = occupant .. ':', recent_until - now
  local was_recent = tonumber(redis.call('ZSCORE', presence, member) or 0) > tonumber(now)
  redis.call('ZADD', presence, 'GT', recent_until, member)
  if redis.call('PTTL', presence) < millis then redis.call('PEXPIRE', presence, millis) end
  return not was_recent
end
