# Without OpenMP there is no companion, and every operation stays on its caller's thread.
find_package(OpenMP COMPONENTS C)
if(OpenMP_C_FOUND)
  add_library(montlane_openmp MODULE openmp/pool.c openmp/start.c)
  target_compile_definitions(montlane_openmp PRIVATE MONTLANE_VERSION="${PROJECT_VERSION}")
  target_link_libraries(montlane_openmp PRIVATE OpenMP::OpenMP_C Threads::Threads)
  set_target_properties(montlane_openmp PROPERTIES PREFIX "" OUTPUT_NAME montlane-openmp
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_dependencies(montlane_engine montlane_openmp)
else()
  message(WARNING "OpenMP was not found: long operations will use one core")
endif()
