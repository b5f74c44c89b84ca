montlane_bench(dispatch grid.c)
