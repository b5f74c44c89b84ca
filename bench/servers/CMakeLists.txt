montlane_bench(tls_load tls_load.c)
target_link_libraries(bench_tls_load PRIVATE OpenSSL::SSL)
