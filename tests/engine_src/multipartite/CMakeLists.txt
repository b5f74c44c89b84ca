montlane_test(long_ring long_ring.c)
