foreach(subject routes tuning)
  montlane_test(dispatch_${subject} ${subject}.c)
endforeach()
