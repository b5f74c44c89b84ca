montlane_test(engine_rsa rsa.c)
