# The settings parser is shared with the montlane command.
add_library(montlane_settings STATIC settings.c)
target_link_libraries(montlane_settings PUBLIC montlane_engine)

file(GLOB sources CONFIGURE_DEPENDS *.c */*.c)
list(FILTER sources EXCLUDE REGEX "/provider/(cli/[^/]*|settings\\.c)$")

# Keys hold pointers to the module's methods and threads may run its code, so it is never unmapped.
add_library(montlane_provider MODULE ${sources})
target_link_libraries(montlane_provider PRIVATE montlane_settings)
target_compile_definitions(montlane_provider PRIVATE OPENSSL_SUPPRESS_DEPRECATED=)
target_link_options(montlane_provider PRIVATE LINKER:-z,nodelete LINKER:--exclude-libs,ALL)
set_target_properties(montlane_provider PROPERTIES OUTPUT_NAME montlane PREFIX ""
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
