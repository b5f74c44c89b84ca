set(cli ${PROJECT_SOURCE_DIR}/provider/cli)
montlane_bench(backends backends.c ${cli}/workload.c ${cli}/cnf.c ${cli}/text.c)
