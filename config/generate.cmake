# Writes OUTPUT with COMMAND. A machine where Montlane must stay off, such as one under FIPS, can still build packages.
unset(ENV{OPENSSL_CONF})
execute_process(COMMAND ${COMMAND} config --output ${OUTPUT} RESULT_VARIABLE failed ERROR_VARIABLE why)
if(failed)
  file(REMOVE ${OUTPUT})
  message(WARNING "${OUTPUT} was not written (${failed}): ${why}")
endif()
