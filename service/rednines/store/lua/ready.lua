#!lua
-- Redis refuses a script with these flags wherever it would refuse a commit. KEYS: any of the shard.
return 1
