montlane_bench(counting counting.c)
