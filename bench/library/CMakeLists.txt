montlane_bench(library peers.c load.c)
montlane_bench(library_scaling scaling.c load.c)
target_link_libraries(bench_library PRIVATE montlane_library)
target_link_libraries(bench_library_scaling PRIVATE montlane_library)
add_dependencies(bench_library montlane_config)

# Intel's crypto_mb is a peer if CRYPTO_MB_ROOT names a virtual environment with the packages
# ipp-crypto, ipp-crypto-include and intel-cmplr-lib-rt.
set(CRYPTO_MB_ROOT "" CACHE PATH "Where Intel's crypto_mb is installed, for bench_library")
if(CRYPTO_MB_ROOT)
  find_library(CRYPTO_MB_LIBRARY crypto_mb HINTS ${CRYPTO_MB_ROOT}/lib REQUIRED)
  find_path(CRYPTO_MB_INCLUDE crypto_mb/rsa.h HINTS ${CRYPTO_MB_ROOT}/include PATH_SUFFIXES aggregator REQUIRED)
  target_sources(bench_library PRIVATE crypto_mb.c)
  target_compile_definitions(bench_library PRIVATE HAVE_CRYPTO_MB)
  target_include_directories(bench_library SYSTEM PRIVATE ${CRYPTO_MB_INCLUDE})
  target_link_libraries(bench_library PRIVATE ${CRYPTO_MB_LIBRARY})
  # Its own dependencies lie beside it, and only the older kind of run path reaches them.
  target_link_options(bench_library PRIVATE LINKER:--disable-new-dtags)
endif()
