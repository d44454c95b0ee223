#!/bin/sh
# run.sh PROGRAM: runs one cmocka program, under $EMULATOR if that is set. It prints one line, after
# the program's whole output if it failed, so that several can run at once.
set -u
log=$1.log
start=$(date +%s)
# shellcheck disable=SC2086 # The emulator comes with its options.
if ${EMULATOR:-} "$1" >"$log" 2>&1; then
    counts=$(awk '/^\[ +(PASSED|SKIPPED) +\] [0-9]+ test/ { printf "%s %s, ", $4, tolower($2) }' "$log")
    echo "  PASS  $1: $counts$(($(date +%s) - start)) s"
else
    printf '%s\n  FAIL  %s\n' "$(cat "$log")" "$1"
    exit 1
fi
