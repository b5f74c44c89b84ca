add_library(gpu_rig STATIC rig.c)
target_link_libraries(gpu_rig PUBLIC bench_support)

montlane_bench(gpu_kernels kernels.c)
target_link_libraries(bench_gpu_kernels PRIVATE gpu_rig)

montlane_bench(gpu_library library.c ${PROJECT_SOURCE_DIR}/tests/support/counts.c)
target_link_libraries(bench_gpu_library PRIVATE gpu_rig montlane_library)
