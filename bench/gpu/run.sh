#!/bin/bash
# Builds, checks and times the GPU route, with no network. Each benchmark checks its results before it prints a figure.
#   bench/gpu/run.sh [BUILD_FOLDER]
set -euo pipefail
cd "$(dirname "$0")/../.."
build=${1:-build-gpu}

tests=OFF
targets=(bench_gpu_kernels bench_gpu_library bench_gpu_papers)
if pkg-config --exists cmocka 2>/dev/null; then
    tests=ON
    targets+=(test_gpu_powers test_gpu_curves test_gpu_library)
fi
cmake -B "$build" -DMONTLANE_BENCH=ON -DMONTLANE_TESTS=$tests >/dev/null
cmake --build "$build" --parallel "$(nproc)" --target "${targets[@]}" >/dev/null
cd "$build"

# Containers often have NVIDIA's driver without the file that registers it.
if [ -z "${OCL_ICD_VENDORS-}" ] && command -v nvidia-smi >/dev/null && ! grep -qs nvidia /etc/OpenCL/vendors/*; then
    mkdir -p vendors
    echo libnvidia-opencl.so.1 >vendors/nvidia.icd
    export OCL_ICD_VENDORS=$PWD/vendors
fi

# The driver compiles one kernel at a time in a process, but shares its cache between them.
export CUDA_CACHE_MAXSIZE=$((1 << 30))
./bench_gpu_kernels --list | xargs -P "$(nproc)" -n 1 ./bench_gpu_kernels >/dev/null 2>&1 || true

lscpu | sed -n 's/^Model name: *//p'
echo "== Through the library, by batch size"
./bench_gpu_library rsa2048 ecdh-p224 ecdh-p256
./bench_gpu_library -p sign-p256 verify-p256 rsa1024 rsa3072 rsa4096 ecdh-p384 ecdh-p521
echo "== The kernels, with their transfers"
./bench_gpu_kernels
echo "== The papers' alternatives"
./bench_gpu_papers
for test in "${targets[@]:3}"; do
    "./$test" 2>&1 | tail -n 1
done
