# Without OpenMP there is no companion, and every operation stays on its caller's thread.
find_package(OpenMP COMPONENTS C)
if(OpenMP_C_FOUND)
  montlane_companion(openmp OpenMP::OpenMP_C openmp/pool.c openmp/start.c)
else()
  message(WARNING "OpenMP was not found: long operations will use one core")
endif()
