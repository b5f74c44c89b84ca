set(cli ${PROJECT_SOURCE_DIR}/provider/cli)
montlane_bench(dispatch grid.c ${cli}/trial.c ${cli}/trial_keys.c ${cli}/workload.c ${cli}/cnf.c ${cli}/text.c)
