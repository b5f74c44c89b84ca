#!/bin/bash
# bench/provider/async_jobs.sh ALGORITHM [JOBS...] runs `openssl speed -elapsed` on stock OpenSSL, on Montlane without
# ASYNC, and on Montlane with each number of jobs. Each figure is the best of its rounds, in microseconds an operation,
# with its speed relative to stock. OPENSSL, BUILD and ROUNDS choose another program, build folder or count.
set -euo pipefail
openssl=${OPENSSL:-openssl}
config=$(realpath -e "${BUILD:-$(dirname "$0")/../../build}/openssl.cnf")
algorithm=${1:-rsa2048}
counts=("${@:2}")
((${#counts[@]})) || counts=(1 2 3 4 5 6 7 8 12 16 32 64)

# Prints "ROW COLUMN MICROSECONDS" for the first two results, which are signing and verifying, or the key exchange.
measure() {
    OPENSSL_CONF=$2 "$openssl" speed -mr -elapsed -seconds 1 "${@:3}" "$algorithm" 2>&1 |
        awk -F: -v row="$1" '/^\+R[0-9]/ { print row, ++column, 1e6 * $NF / $2; if (column == 2) exit }' || true
}

echo "$("$openssl" version | cut -d' ' -f1-2), $algorithm"
for ((round = 0; round < ${ROUNDS:-2}; round++)); do
    measure stock /dev/null
    measure synchronous "$config"
    for jobs in "${counts[@]}"; do measure "$jobs" "$config" -async_jobs "$jobs"; done
done | awk '
    !seen[$1]++ { rows[++count] = $1 }
    !(($1, $2) in best) || $3 < best[$1, $2] { best[$1, $2] = $3 }
    END {
        if (!count) { print "openssl speed gave no result"; exit 1 }
        for (i = 1; i <= count; i++) {
            printf "%-12s", rows[i]
            for (j = 1; (rows[i], j) in best; j++) printf " %9.1f us %6.2fx", best[rows[i], j], best["stock", j] / best[rows[i], j]
            print ""
        }
    }'
