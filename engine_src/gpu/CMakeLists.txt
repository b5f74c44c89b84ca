include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)

file(GLOB kernel_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/opencl/*)
montlane_embed_opencl(montlane_engine ml_gpu_files ${kernel_files})

# Without OpenCL's headers and loader there is no companion, and the GPU route reports that at run time.
find_package(OpenCL 1.2)
if(OpenCL_FOUND)
  montlane_companion(opencl OpenCL::OpenCL opencl/driver.c opencl/stream.c problem.c)
endif()
