montlane_test(cores cores.c)

find_package(OpenMP REQUIRED COMPONENTS C)
montlane_test(pool pool.c)
target_link_libraries(test_pool PRIVATE OpenMP::OpenMP_C m)
