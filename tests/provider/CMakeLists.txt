# montlane_provider_test(NAME SOURCE...) is montlane_test() for a program that loads montlane.so.
function(montlane_provider_test name)
  montlane_test(${name} ${ARGN})
  add_dependencies(test_${name} montlane_provider)
  if(OPENSSL_VERSION VERSION_GREATER_EQUAL 4)
    set_tests_properties(${name} PROPERTIES DISABLED ON)
  endif()
endfunction()

# Marks provider tests that also hold where the provider stands aside, as it does past OpenSSL 3.
function(montlane_differential_tests)
  set_tests_properties(${ARGN} PROPERTIES DISABLED OFF LABELS differential)
endfunction()
