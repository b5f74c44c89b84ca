montlane_bench(curves curves.c)
