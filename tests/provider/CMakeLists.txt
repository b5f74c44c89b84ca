# montlane_provider_test(NAME SOURCE...) is montlane_test() for a program that loads montlane.so.
function(montlane_provider_test name)
  montlane_test(${name} ${ARGN})
  add_dependencies(test_${name} montlane_provider)
endfunction()
