foreach(subject batches schemes keys modular process)
  montlane_test(library_${subject} ${subject}.c support.c)
  target_link_libraries(test_library_${subject} PRIVATE montlane_library)
endforeach()
add_dependencies(test_library_process montlane_provider)

if(NOT MONTLANE_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME library_installed COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(library_installed PROPERTIES LABELS script ENVIRONMENT
                       "CC=${CMAKE_C_COMPILER};CMAKE=${CMAKE_COMMAND};LIBCRYPTO=${OPENSSL_CRYPTO_LIBRARY}")
endif()
