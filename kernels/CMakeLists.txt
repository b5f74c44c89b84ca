# words/ is compiled once. cpu/ is compiled once for each backend, over that backend's lane header.
file(GLOB word_sources CONFIGURE_DEPENDS words/*.c)
file(GLOB_RECURSE lane_sources CONFIGURE_DEPENDS cpu/*.c)

add_library(montlane_kernels STATIC ${word_sources})
add_library(montlane_twins STATIC EXCLUDE_FROM_ALL)
target_link_libraries(montlane_twins INTERFACE montlane_kernels m)

function(backend_objects name header)
  string(TOUPPER ${name} id)
  add_library(kernels_${name} OBJECT EXCLUDE_FROM_ALL ${lane_sources})
  target_compile_definitions(kernels_${name} PRIVATE ML_BACKEND=${name} ML_BACKEND_ID=ML_BACKEND_${id}
                             ML_LANE_HEADER="kernels/lanes/${header}.h")
  target_compile_options(kernels_${name} PRIVATE ${ARGN})
endfunction()

function(backend name header)
  backend_objects(${name} ${header} ${ARGN})
  target_sources(montlane_kernels PRIVATE $<TARGET_OBJECTS:kernels_${name}>)
endfunction()

# A twin is plain C with a vector backend's lanes, forms and radixes, and asserts its bounds. Only tests link it.
function(twin name)
  backend_objects(${name}_twin plain -O1 -DML_ROLLED -DML_CHECKED ${ARGN})
  target_sources(montlane_twins PRIVATE $<TARGET_OBJECTS:kernels_${name}_twin>)
endfunction()

backend(portable plain -DML_ROLLED -DLANES=2 -DLANES_HAVE_IFMA=1)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  backend(avx2 avx2 -mavx2 -mfma -mbmi2)
  backend(ifma ifma -mavx512f -mavx512dq -mavx512bw -mavx512vl -mavx512ifma -mbmi2)
endif()
twin(avx2 -DLANES=4 -DLANES_HAVE_FMA=1)
twin(ifma -DLANES=8 -DLANES_HAVE_IFMA=1)
