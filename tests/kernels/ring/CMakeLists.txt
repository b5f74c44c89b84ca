montlane_test(words words.c)
montlane_test(rings rings.c)
