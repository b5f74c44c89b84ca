foreach(program sign_and_wait show_tls_policy)
  add_executable(${program} ${program}.c)
  target_link_libraries(${program} PRIVATE OpenSSL::SSL OpenSSL::Crypto)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()

find_program(PYTEST NAMES pytest pytest-3 REQUIRED)
find_program(OPENSSL_PROGRAM openssl HINTS ${OPENSSL_ROOT_DIR}/bin REQUIRED)
add_test(NAME command COMMAND ${PYTEST} ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(command PROPERTIES LABELS script TIMEOUT 600 ENVIRONMENT
                     "MONTLANE_BUILD=${PROJECT_BINARY_DIR};OPENSSL=${OPENSSL_PROGRAM};PYTEST_DISABLE_PLUGIN_AUTOLOAD=1")
