set(cli ${PROJECT_SOURCE_DIR}/provider/cli)
set(workload ${cli}/workload.c ${cli}/cnf.c ${cli}/text.c)
montlane_bench(backends backends.c ${cli}/trial.c ${cli}/trial_keys.c ${workload})
montlane_bench(one_operation one_operation.c ${workload})
