#!lua flags=allow-oom
-- Leases due expiry, archive or webhook work. It is allowed while Redis is out of memory, as this work frees memory.
local members, next_at = claim()
return {members, next_at, {}}
