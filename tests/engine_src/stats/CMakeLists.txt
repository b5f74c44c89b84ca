montlane_test(stats stats.c)
