montlane_bench(rings rings.c)
