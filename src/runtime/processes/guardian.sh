#!/bin/sh
# Ends Pi's children and removes their private folders once its input closes, which happens however Pi dies.
# Each input line is the whole of what there is to clean up: tab-separated "tree PID MARK" and "folder PATH" items.
trap '' HUP INT TERM
set -f
while IFS= read -r line; do items=$line; done
tab=$(printf '\t')

# Agents put commands in process groups of their own, so descendants are found by a mark in their environment.
marked() {
  if [ -d /proc/self ]; then
    (set +f; grep -lsF "$1=" /proc/[0-9]*/environ) | cut -d/ -f3
  else
    ps -axEww -o pid=,command= | MARK="$1" awk 'index($0, ENVIRON["MARK"] "=") { print $1 }'
  fi
}

# Sends the signal to every tree, and succeeds if anything marked was there.
signal() {
  found=1
  IFS=$tab
  for item in $items; do
    case $item in "tree "*) ;; *) continue ;; esac
    item=${item#tree }
    kill -s "$1" -- "-${item% *}" 2>/dev/null
    unset IFS
    for pid in $(marked "${item#* }"); do kill -s "$1" "$pid" 2>/dev/null && found=0; done
  done
  return $found
}

signal TERM
for _ in 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15; do
  signal 0 || break
  sleep 0.1
done
signal KILL

IFS=$tab
for item in $items; do
  case $item in "folder "*) rm -rf -- "${item#folder }" ;; esac
done
