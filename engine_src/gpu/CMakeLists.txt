include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)

file(GLOB kernel_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/opencl/*)
montlane_embed_opencl(montlane_engine ml_gpu_files ${kernel_files})

# Without OpenCL's headers and loader there is no companion, and the GPU route reports that at run time.
find_package(OpenCL 1.2)
if(OpenCL_FOUND)
  add_library(montlane_opencl MODULE opencl/driver.c opencl/stream.c problem.c)
  target_compile_definitions(montlane_opencl PRIVATE MONTLANE_VERSION="${PROJECT_VERSION}")
  target_link_libraries(montlane_opencl PRIVATE OpenCL::OpenCL Threads::Threads)
  set_target_properties(montlane_opencl PROPERTIES PREFIX "" OUTPUT_NAME montlane-opencl
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_dependencies(montlane_engine montlane_opencl)
endif()
