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

# Prints "ROW COLUMN COUNT SECONDS" for the first two results, which are signing and verifying, or the key exchange.
# OpenSSL 3.2 and later would go on to eight more for RSA.
measure() {
    local column=0 tag count rest
    while ((column < 2)) && IFS=: read -r tag count rest; do
        if [[ $tag == +R[0-9]* ]]; then echo "$1 $((++column)) $count ${rest##*:}"; fi
    done < <(OPENSSL_CONF=$2 exec "$openssl" speed -mr -elapsed -seconds 1 "${@:3}" "$algorithm" 2>&1)
    kill $! 2>/dev/null || true
}

echo "$("$openssl" version | cut -d' ' -f1-2), $algorithm"
for ((round = 0; round < ${ROUNDS:-2}; round++)); do
    measure stock /dev/null
    measure synchronous "$config"
    for jobs in "${counts[@]}"; do measure "$jobs" "$config" -async_jobs "$jobs"; done
done | awk '
    { $3 = 1e6 * $4 / $3 }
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
