#!/bin/bash
# Prints each kernel's registers and spills on an H100, from ptxas. Needs nvcc, but no GPU.
#   bench/gpu/registers.sh BUILD_FOLDER [KERNEL...]
set -euo pipefail
kernels=$1/bench_gpu_kernels
shift
names=("$@")
[ $# -gt 0 ] || mapfile -t names < <("$kernels" --list)
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

for name in "${names[@]}"; do
    "$kernels" --source "$name" | sed 's/__local struct group group/__shared__ struct group group/' >"$work/kernel.cu"
    limit=$(sed -n 's/^#define MOST_REGISTERS //p' "$work/kernel.cu")
    printf '%-24s' "$name"
    nvcc -w -arch=sm_90 -cubin -Xptxas -v -maxrregcount "$limit" -include "$(dirname "$0")/as_cuda.h" \
        -o "$work/kernel.cubin" "$work/kernel.cu" 2>&1 | grep -oE 'error.*|[0-9]+ (registers|bytes spill [a-z]+)' | paste -sd,
done
