#!/bin/sh
# Writes the files in deploy/secrets that Compose and Kubernetes read. Existing files are kept.
set -eu
folder="$(dirname "$0")/secrets"

# The folder keeps other users out. The files are readable by all, because Compose
# mounts them as they are into containers that run as other users.
mkdir -p "$folder"
chmod 700 "$folder"
cd "$folder"
umask 022

random() { od -An -N32 -tx1 -v /dev/urandom | tr -d ' \n'; }
write() { [ -s "$1" ] || { printf '%s\n' "$2" > "$1" && echo "Wrote $folder/$1"; }; }

write api_keys "main:$(random)"
write secret_key "$(random)"
write metrics_token "$(random)"
write redis_auth "requirepass $(random)"
write redis_url "redis://default:$(cut -d ' ' -f 2 redis_auth)@redis:6379"
