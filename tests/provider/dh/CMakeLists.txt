montlane_provider_test(provider_dh dh.c)
