montlane_bench(backends backends.c)
montlane_bench(one_operation one_operation.c)
