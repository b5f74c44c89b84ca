find_library(GMP_LIBRARY gmp)
find_path(GMP_INCLUDE_DIR gmp.h)
if(GMP_LIBRARY AND GMP_INCLUDE_DIR)
  montlane_bench(suite main.c cell.c keys.c in_use.c used_once.c rotation.c jobs.c batches.c arithmetic.c
                 ../library/load.c)
  target_include_directories(bench_suite PRIVATE ${GMP_INCLUDE_DIR})
  target_link_libraries(bench_suite PRIVATE montlane_library ${GMP_LIBRARY})
  add_dependencies(bench_suite montlane_config bench_tls_load)
endif()
