set(template ${PROJECT_SOURCE_DIR}/config/openssl.cnf.in)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${template})
file(READ ${template} template_bytes HEX)
string(REGEX REPLACE "(..)" "0x\\1," template_bytes ${template_bytes})
file(CONFIGURE OUTPUT template.inc CONTENT "${template_bytes} 0\n")

# The command finds the module from its own place, so an installation can be moved.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR} OUTPUT_VARIABLE libdir)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(montlane_cli ${sources})
target_include_directories(montlane_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(montlane_cli PRIVATE MODULE_FOLDER_FROM_BIN="${libdir}/montlane")
target_link_libraries(montlane_cli PRIVATE montlane_settings OpenSSL::SSL)
set_target_properties(montlane_cli PROPERTIES OUTPUT_NAME montlane RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(montlane_cli montlane_provider)
