if(OPENSSL_VERSION VERSION_GREATER_EQUAL 4)
  return() # the provider stands aside
endif()

add_library(assurance_support STATIC secrets.c workload.c interfaces.c)
target_link_libraries(assurance_support PUBLIC test_support montlane_library)
add_dependencies(assurance_support montlane_provider)

function(assurance_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "WRAP")
  montlane_test(${name} ${name}.c ${test_UNPARSED_ARGUMENTS})
  target_link_libraries(test_${name} PRIVATE assurance_support)
  list(TRANSFORM test_WRAP PREPEND LINKER:--wrap=)
  target_link_options(test_${name} PRIVATE ${test_WRAP})
endfunction()

assurance_test(allocations)
assurance_test(limits)
assurance_test(faults WRAP ml_power_run ml_power_gpu ml_moduli_tables ml_words_equal)
assurance_test(freshness ../provider/async/jobs.c WRAP ml_power_run)
set_target_properties(test_freshness PROPERTIES ENABLE_EXPORTS ON)
if(MONTLANE_TAINT)
  assurance_test(taint)
endif()
# A sanitizer's shadow memory is too large to write out.
if(NOT MONTLANE_SANITIZE)
  assurance_test(wiping)
endif()
