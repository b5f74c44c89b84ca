# Run by cpack: the .deb depends on the newest symbol versions that the module, the library and the command use.
execute_process(COMMAND objdump -p ${CPACK_MONTLANE_CORE} OUTPUT_VARIABLE headers COMMAND_ERROR_IS_FATAL ANY)

function(newest_version result library oldest)
  string(REGEX MATCHALL "${library}_[0-9.]+" versions "${headers} ${library}_${oldest}")
  list(SORT versions COMPARE NATURAL)
  list(GET versions -1 version)
  string(REPLACE "${library}_" "" version ${version})
  set(${result} ${version} PARENT_SCOPE)
endfunction()

newest_version(glibc GLIBC 2.34)
newest_version(openssl OPENSSL 3.0.2)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= ${glibc}), libssl3 (>= ${openssl}) | libssl3t64 (>= ${openssl})")
