foreach(name births paddings shapes secrecy vectors)
  montlane_provider_test(provider_rsa_${name} ${name}.c)
endforeach()

montlane_differential_tests(provider_rsa_births provider_rsa_paddings provider_rsa_vectors)

# It stands in for one of libcrypto's functions.
set_target_properties(test_provider_rsa_secrecy PROPERTIES ENABLE_EXPORTS ON)
