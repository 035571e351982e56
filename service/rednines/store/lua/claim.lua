#!lua flags=allow-oom
-- Claims expiry, archive or webhook work. It is allowed while Redis is out of memory, because this work frees memory.
local members, next_at = claim()
return {members, next_at, {}}
