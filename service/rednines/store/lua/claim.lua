#!lua flags=allow-oom
-- Claims work that has to go on while Redis is full, since it frees memory.
local members, next_at = claim()
return {members, next_at, {}}
