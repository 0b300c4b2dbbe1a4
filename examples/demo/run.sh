#!/usr/bin/env bash
# Loads a small memory into a daemon of its own, asks it a few questions, and leaves nothing behind.
set -euo pipefail
cd "$(dirname "$0")"

unset "${!STG_@}"
STG_HOME=$(mktemp -d)
export STG_HOME
trap 'stg stop; rm -rf "$STG_HOME"' EXIT

show() {
  local word line='$ stg'
  for word in "$@"; do
    [[ $word == *" "* ]] && line+=" \"$word\"" || line+=" $word"
  done
  printf '\n%s\n' "$line"
  stg "$@"
}

# The first command starts the daemon.
show ingest-file facts.stl
while read -r note; do
  show remember "$note"
done < notes.txt
# The scheduler would find the communities by itself within a few seconds.
show schedule --run gravity

show propagate "Why would Recipe Search show stale results?" --limit 5 --concepts 6
show propagate "What does Checkout write to, and why was it chosen?" --limit 4 --concepts 5
show recall "Where is the Website hosted?" --limit 3
show recall "Where is the Website hosted?" --limit 1 --as-of 2025-06-01
show paths Website "Data Team"
echo
