cmake_minimum_required(VERSION 3.20)
project(montlane VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "An OpenSSL 3 provider for faster RSA, ECDSA and ECDH")

option(MONTLANE_TESTS "Build the tests (needs CMocka)" OFF)
option(MONTLANE_BENCH "Build the benchmarks" OFF)
option(MONTLANE_WERROR "Treat warnings as errors" OFF)
option(MONTLANE_CHECKED "Assert limb and accumulator bounds at run time" OFF)
option(MONTLANE_TAINT "Mark secrets as undefined, for Valgrind or MemorySanitizer" OFF)
set(MONTLANE_SANITIZE "" CACHE STRING "Sanitizers, as given to -fsanitize=")

include(GNUInstallDirs)
include(cmake/compiler.cmake)
include(cmake/folders.cmake)

find_package(OpenSSL 3.0 REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(kernels)
add_subdirectory(engine_src)
add_subdirectory(provider)
add_subdirectory(provider/cli)
add_subdirectory(config)

if(MONTLANE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(MONTLANE_BENCH)
  add_subdirectory(bench)
endif()

include(cmake/package.cmake)
