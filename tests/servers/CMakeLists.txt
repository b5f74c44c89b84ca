# Each test_NAME.py is the CTest test servers_NAME.
find_program(PYTEST NAMES pytest pytest-3 REQUIRED)
file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  string(REGEX REPLACE "^test_" "servers_" name ${name})
  add_test(NAME ${name} COMMAND ${PYTEST} -q -rs -p no:cacheprovider ${script})
  set_tests_properties(${name} PROPERTIES LABELS script TIMEOUT 600 ENVIRONMENT
                       "MONTLANE_BUILD=${PROJECT_BINARY_DIR};PYTHONDONTWRITEBYTECODE=1;PYTEST_DISABLE_PLUGIN_AUTOLOAD=1")
endforeach()

find_library(STATIC_LIBCRYPTO libcrypto.a)
if(STATIC_LIBCRYPTO)
  add_executable(own_libcrypto own_libcrypto.c)
  target_link_libraries(own_libcrypto PRIVATE ${STATIC_LIBCRYPTO} Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(own_libcrypto PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
