montlane_test(long_ring long_ring.c)
montlane_test(teams teams.c)
