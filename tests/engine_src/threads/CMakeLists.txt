montlane_test(cores cores.c)

find_package(OpenMP COMPONENTS C)
if(NOT OpenMP_C_FOUND)
  return()
endif()
montlane_test(pool pool.c)
target_link_libraries(test_pool PRIVATE OpenMP::OpenMP_C m)
