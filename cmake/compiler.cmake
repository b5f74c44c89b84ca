# Language, warnings and hardening for every target.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE)
# The FMA kernels are exact only if the compiler fuses nothing by itself.
add_compile_options(-Wall -Wextra -Wshadow -Wvla -Wstrict-prototypes -Wmissing-prototypes -Wno-psabi -Wno-missing-field-initializers
                    $<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>
                    -ffp-contract=off -fno-math-errno -fstack-protector-strong -ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections LINKER:--as-needed LINKER:-z,relro LINKER:-z,noexecstack)

if(MONTLANE_WERROR)
  add_compile_options(-Werror)
endif()
if(MONTLANE_CHECKED)
  add_compile_definitions(ML_CHECKED)
endif()
if(MONTLANE_TAINT)
  add_compile_definitions(ML_TAINT)
  add_compile_options(-g1 -gdwarf-4)
elseif(MONTLANE_SANITIZE)
  add_compile_definitions(ML_ROLLED)
endif()
if(MONTLANE_SANITIZE STREQUAL "memory")
  # Only what ml_secret() marks is to count as undefined: libcrypto is not instrumented.
  add_compile_options(-fno-sanitize-memory-param-retval "SHELL:-mllvm -msan-poison-stack=0" "SHELL:-mllvm -msan-poison-undef=0")
endif()
if(MONTLANE_SANITIZE)
  add_compile_options(-fsanitize=${MONTLANE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=${MONTLANE_SANITIZE})
endif()
