montlane_test(gates gates.c)
