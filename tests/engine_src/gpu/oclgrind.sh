#!/bin/bash
# oclgrind.sh PROGRAM KERNEL [undefined|leaky] runs test_gpu_simulated under Oclgrind. It fails on a race, a stray
# access or a misused call; and, with an undefined input, on any branch or address that the input steers.
set -euo pipefail
command -v oclgrind >/dev/null || exit 77

options=(--data-races --check-api --max-errors 100000000)
[ $# -lt 3 ] || options+=(--uninitialized)
# Each finding starts with one unindented line. Storing a secret is no leak.
findings=$(oclgrind "${options[@]}" "$@" 2>&1 |
    awk '/^[A-Z]/ && !/^Uninitialized value written/ && !seen[$1 $2]++ { print } /FAILED/')

if [ "${3-}" = leaky ]; then
    grep '^Controlflow depends' <<<"$findings"
    grep '^Uninitialized address' <<<"$findings"
elif [ -n "$findings" ]; then
    echo "$findings"
    exit 1
fi
