# Cross-builds for AArch64 with Debian's gcc-aarch64-linux-gnu, and runs the results under qemu-user:
#   cmake -B build-arm --toolchain cmake/aarch64.cmake -DARM64_ROOT=DIR
# DIR holds the unpacked arm64 packages of OpenSSL and CMocka. Leave it out if they are installed by multiarch.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ARM64_ROOT)

set(CMAKE_FIND_ROOT_PATH ${ARM64_ROOT}/)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_C_STANDARD_INCLUDE_DIRECTORIES ${ARM64_ROOT}/usr/include/aarch64-linux-gnu ${ARM64_ROOT}/usr/include)
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${ARM64_ROOT}/)
set(ENV{PKG_CONFIG_LIBDIR} ${ARM64_ROOT}/usr/lib/aarch64-linux-gnu/pkgconfig)

# An Armv8.2 model, like Graviton 2 and Ampere Altra, so that nothing newer goes unnoticed.
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -cpu neoverse-n1 -L /usr/aarch64-linux-gnu
    -E LD_LIBRARY_PATH=${ARM64_ROOT}/usr/lib/aarch64-linux-gnu)
