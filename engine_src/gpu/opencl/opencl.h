/* The companion's own view of a device and a program. */
#ifndef ENGINE_GPU_OPENCL_H
#define ENGINE_GPU_OPENCL_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <pthread.h>
#include <stdatomic.h>

#include "engine_src/gpu/driver.h"

struct ml_gpu_device {
    cl_device_id id;
    cl_context context;
    _Atomic size_t launch_bytes; /* the device memory that one launch may take; it shrinks when memory runs short */
    pthread_mutex_t lock;
    struct ml_opencl_stream *idle;
};

struct ml_gpu_program {
    struct ml_gpu_device *device;
    cl_program program;
    cl_mem tables;
    size_t group_items, group_operations, group_workspace_bytes;
    pthread_mutex_t lock; /* a kernel's arguments are shared until it is queued */
    cl_kernel kernel;
};

static inline bool ml_opencl_ok(cl_int error, const char *doing, struct ml_gpu_problem *problem) {
    return error == CL_SUCCESS || ML_GPU_FAIL(problem, "OpenCL error %d while %s", error, doing);
}

bool ml_opencl_run(struct ml_gpu_program *program, const struct ml_gpu_batch *batch, struct ml_gpu_problem *problem);

#endif
