add_library(long_subject STATIC subject.c)
target_link_libraries(long_subject PUBLIC bench_support)

montlane_bench(long_threads threads.c)
target_link_libraries(bench_long_threads PRIVATE long_subject)

find_library(GMP_LIBRARY gmp)
find_path(GMP_INCLUDE_DIR gmp.h)
if(GMP_LIBRARY AND GMP_INCLUDE_DIR)
  montlane_bench(long_peers peers.c)
  target_include_directories(bench_long_peers PRIVATE ${GMP_INCLUDE_DIR})
  target_link_libraries(bench_long_peers PRIVATE long_subject ${GMP_LIBRARY})
endif()
