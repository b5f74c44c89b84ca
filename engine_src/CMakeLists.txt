# The engine is every source one folder down. A subject's own CMakeLists.txt adds what else it builds, such as a
# companion module from a deeper folder.
file(GLOB sources CONFIGURE_DEPENDS */*.c)
list(FILTER sources EXCLUDE REGEX "/engine_src/library/")

add_library(montlane_engine STATIC ${sources})
target_compile_definitions(montlane_engine PUBLIC MONTLANE_VERSION="${PROJECT_VERSION}")
target_link_libraries(montlane_engine PUBLIC montlane_kernels OpenSSL::Crypto Threads::Threads ${CMAKE_DL_LIBS})

# montlane_companion(NAME LIBRARY SOURCE...) builds montlane-NAME.so, which links a runtime that a machine may lack.
function(montlane_companion name library)
  add_library(montlane_${name} MODULE ${ARGN})
  target_compile_definitions(montlane_${name} PRIVATE MONTLANE_VERSION="${PROJECT_VERSION}")
  target_link_libraries(montlane_${name} PRIVATE ${library} Threads::Threads)
  set_target_properties(montlane_${name} PROPERTIES PREFIX "" OUTPUT_NAME montlane-${name}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_dependencies(montlane_engine montlane_${name})
endfunction()

montlane_add_folders(*)
