foreach(subject multiply operations nist x25519)
  montlane_test(engine_ec_${subject} ${subject}.c reference.c)
endforeach()
montlane_test(engine_ec_self_test self_test.c reference.c)
