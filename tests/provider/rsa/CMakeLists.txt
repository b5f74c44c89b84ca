foreach(name births paddings shapes secrecy vectors)
  montlane_provider_test(provider_rsa_${name} ${name}.c)
endforeach()

# It stands in for one of libcrypto's functions.
set_target_properties(test_provider_rsa_secrecy PROPERTIES ENABLE_EXPORTS ON)
