montlane_test(long_products products.c)
