set(cli ${PROJECT_SOURCE_DIR}/provider/cli)
foreach(name backends one_operation)
  montlane_bench(${name} ${name}.c ${cli}/workload.c ${cli}/cnf.c ${cli}/text.c)
endforeach()
