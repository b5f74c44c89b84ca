foreach(name batches abandoned stack)
  montlane_provider_test(provider_async_${name} ${name}.c jobs.c)
endforeach()

if(TARGET montlane_opencl)
  montlane_provider_test(provider_async_gpu gpu.c jobs.c)
  set_tests_properties(provider_async_gpu PROPERTIES ENVIRONMENT POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl-cache)
endif()
