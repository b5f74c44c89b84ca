foreach(subject keys generation ecdsa ecdh vectors)
  montlane_provider_test(provider_ec_${subject} ${subject}.c support.c)
  target_compile_definitions(test_provider_ec_${subject} PRIVATE OPENSSL_SUPPRESS_DEPRECATED)
endforeach()
