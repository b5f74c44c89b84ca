# build/openssl.cnf adds to this machine's own configuration, so the command writes it, at every build.
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_custom_target(montlane_config ALL VERBATIM
                    COMMAND ${CMAKE_COMMAND} "-DCOMMAND=${CMAKE_CROSSCOMPILING_EMULATOR};$<TARGET_FILE:montlane_cli>"
                            -DOUTPUT=${PROJECT_BINARY_DIR}/openssl.cnf -P ${CMAKE_CURRENT_SOURCE_DIR}/generate.cmake
                    DEPENDS montlane_cli)
endif()
