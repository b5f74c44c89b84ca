montlane_bench(gpu_papers compare.c)
target_link_libraries(bench_gpu_papers PRIVATE gpu_rig)
file(GLOB paper_files CONFIGURE_DEPENDS *.cl)
montlane_embed_opencl(bench_gpu_papers paper_files ${paper_files})
