add_library(bench_support STATIC support/race.c)
target_link_libraries(bench_support PUBLIC montlane_timing)
target_compile_definitions(bench_support PUBLIC BUILD_DIR="${PROJECT_BINARY_DIR}")

# montlane_bench(NAME SOURCE...) builds build/bench_NAME, beside the companion modules.
function(montlane_bench name)
  add_executable(bench_${name} ${ARGN})
  target_link_libraries(bench_${name} PRIVATE bench_support)
  set_target_properties(bench_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endfunction()

montlane_add_folders(* */*)
