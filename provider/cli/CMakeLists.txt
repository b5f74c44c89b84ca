set(template ${PROJECT_SOURCE_DIR}/config/openssl.cnf.in)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${template})
file(READ ${template} template_bytes HEX)
string(REGEX REPLACE "(..)" "0x\\1," template_bytes ${template_bytes})
file(CONFIGURE OUTPUT template.inc CONTENT "${template_bytes} 0\n")

# The operations that `speed` and `tune` time. The benchmarks share them.
set(timing_sources workload.c trial.c trial_keys.c text.c)
add_library(montlane_timing STATIC ${timing_sources})
target_link_libraries(montlane_timing PUBLIC montlane_engine)

file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${timing_sources})
add_executable(montlane_cli ${sources})
target_include_directories(montlane_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(montlane_cli PRIVATE montlane_timing montlane_settings OpenSSL::SSL)
set_target_properties(montlane_cli PROPERTIES OUTPUT_NAME montlane RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(montlane_cli montlane_provider)
