# The engine is every source one folder down. A subject's own CMakeLists.txt adds what else it builds, such as a
# companion module from a deeper folder.
file(GLOB sources CONFIGURE_DEPENDS */*.c)
list(FILTER sources EXCLUDE REGEX "/engine_src/library/")

add_library(montlane_engine STATIC ${sources})
target_compile_definitions(montlane_engine PUBLIC MONTLANE_VERSION="${PROJECT_VERSION}")
target_link_libraries(montlane_engine PUBLIC montlane_kernels OpenSSL::Crypto Threads::Threads ${CMAKE_DL_LIBS})

montlane_add_folders(*)
