#!/bin/bash
# bench/openssl_speed.sh ALGORITHM... runs `openssl speed -elapsed` in turns, with and without build/openssl.cnf.
# Each figure is the best of its rounds. OPENSSL, BUILD and ROUNDS choose another program, build folder or count.
set -euo pipefail
openssl=${OPENSSL:-openssl}
config=$(realpath -e "${BUILD:-$(dirname "$0")/../build}/openssl.cnf")
(($#)) || set -- rsa2048

# Prints "SIDE OPERATION RATE" for each of its results, from the lines +Rn:COUNT:BITS:SECONDS and the +DTP before each.
measure() {
    env "${@:3}" "$openssl" speed -mr -elapsed -seconds 1 "$2" 2>&1 |
        awk -F: -v side="$1" '/^\+DTP/ { name = $3 (NF == 5 && $4 ~ / / ? $4 : ""); sub(/.*rsa /, "", name); gsub(" ", "_", name) }
                              /^\+R[0-9]/ { print side, (name == "" ? "derive" : name), $2 / $NF }'
}

printf '\n%s: speed -elapsed, switched by OPENSSL_CONF alone\n' "$("$openssl" version | cut -d' ' -f1-2)"
awk -v cores="$(nproc)" '$1 > cores { print "The machine is busy (load " $1 "), so these figures are unreliable." }' /proc/loadavg
printf '%-30s %11s %11s %7s\n' "" stock/s Montlane/s ratio
for algorithm in "$@"; do
    for ((round = 0; round < ${ROUNDS:-2}; round++)); do
        measure stock "$algorithm" -u OPENSSL_CONF
        measure montlane "$algorithm" OPENSSL_CONF="$config"
    done | awk -v algorithm="$algorithm" '
        !seen[$2]++ { order[++count] = $2 }
        $3 > best[$1, $2] { best[$1, $2] = $3 }
        END {
            for (i = 1; i <= count; i++) {
                stock = best["stock", order[i]]; ours = best["montlane", order[i]]
                printf "%-10s %-19s %11.1f %11.1f %6.2fx\n", algorithm, order[i], stock, ours, ours / stock
            }
            if (!count) { print "openssl speed gave no result for " algorithm; exit 1 }
        }'
done
