#!lua
-- Redis refuses a script with these flags wherever it would refuse a commit.
return 1
