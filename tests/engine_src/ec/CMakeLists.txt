foreach(subject multiply operations nist x25519)
  montlane_test(engine_ec_${subject} ${subject}.c reference.c)
endforeach()
