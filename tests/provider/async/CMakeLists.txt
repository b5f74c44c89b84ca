foreach(name batches abandoned stack)
  montlane_provider_test(provider_async_${name} ${name}.c jobs.c)
endforeach()
