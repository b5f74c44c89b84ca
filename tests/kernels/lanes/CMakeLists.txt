# compare_lanes(NAME OPTION...) compiles primitives.c as the backend is compiled, and over plain.h with the options.
function(compare_lanes name)
  if(NOT TARGET kernels_${name})
    return()
  endif()
  add_library(primitives_${name} OBJECT primitives.c)
  target_compile_options(primitives_${name} PRIVATE $<TARGET_PROPERTY:kernels_${name},COMPILE_OPTIONS>)
  target_compile_definitions(primitives_${name} PRIVATE ANSWER_FUNCTION=answer_${name}
                             $<TARGET_PROPERTY:kernels_${name},COMPILE_DEFINITIONS>)
  add_library(primitives_plain_${name} OBJECT primitives.c)
  target_compile_definitions(primitives_plain_${name} PRIVATE ANSWER_FUNCTION=answer_plain_${name}
                             ML_LANE_HEADER="kernels/lanes/plain.h" ML_ROLLED ${ARGN})
  string(TOUPPER ${name} id)
  set(sets "${sets}SET(${name},${id})" PARENT_SCOPE)
  set(objects ${objects} primitives_${name} primitives_plain_${name} PARENT_SCOPE)
endfunction()

compare_lanes(sse41 LANES=2)
compare_lanes(avx2 LANES=4 LANES_HAVE_FMA=1)
compare_lanes(avx512 LANES=8 LANES_HAVE_FMA=1)
compare_lanes(ifma LANES=8 LANES_HAVE_IFMA=1)
compare_lanes(neon LANES=2 LANES_HAVE_FMA=1)

if(sets)
  montlane_test(lanes lanes.c)
  target_link_libraries(test_lanes PRIVATE ${objects})
  target_compile_definitions(test_lanes PRIVATE "INSTRUCTION_SETS=${sets}")
endif()
