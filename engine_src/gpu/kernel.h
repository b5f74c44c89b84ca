/* One kernel, built for one device: its source, its tables, and the batches that it runs. */
#ifndef ENGINE_GPU_KERNEL_H
#define ENGINE_GPU_KERNEL_H

#include "engine_src/gpu/bases.h"
#include "engine_src/gpu/gpu.h"
#include "engine_src/power/power.h"

/* A file of kernels/opencl/. The build embeds them all, and ends the list with an empty entry. */
struct ml_gpu_file {
    const char *name, *text;
};
extern const struct ml_gpu_file ml_gpu_files[];

struct ml_gpu_kernel {
    /* The builder sets these. `substitute` replaces the file of its name, so that a benchmark can try a variant. */
    const struct ml_gpu_driver *driver;
    struct ml_gpu_shape shape;
    const struct ml_gpu_file *substitute;
    unsigned patience_seconds;

    struct ml_gpu_program *program;
    ml_word range_squared[2 * ML_GPU_RANGE_WORDS]; /* M^2 */
};

/* Opens the companion. Its other functions may be called on a thread with a large stack, in the first process only. */
const struct ml_gpu_driver *ml_gpu_load_driver(struct ml_gpu_problem *problem);

/* Generates the bases, proves their bounds, and makes the source and tables. The caller frees both. */
bool ml_gpu_draw_blueprint(struct ml_gpu_kernel *kernel, struct ml_gpu_blueprint *blueprint,
                           struct ml_gpu_problem *problem);
bool ml_gpu_build(struct ml_gpu_kernel *kernel, struct ml_gpu_device *device, struct ml_gpu_problem *problem);

/* The struct tables of kernels/opencl/team.cl, from malloc(). */
void *ml_gpu_lay_out_tables(const struct ml_gpu_kernel *kernel, const struct ml_gpu_bases *bases, size_t *bytes);

/* r = M^2 modulo the modulus. */
void ml_gpu_reduce_range_squared(const struct ml_gpu_kernel *kernel, const struct ml_modulus *modulus, ml_word *r);

/* These return ML_OK, ML_NO_MEMORY, or ML_DELEGATE; `problem` is then set if the device is at fault.
 * `backend` computes any part whose modulus shares a prime with the first base. */
enum ml_status ml_gpu_run_powers(const struct ml_gpu_kernel *kernel, const struct ml_engine *engine,
                                 const struct ml_backend *backend, const struct ml_power powers[], size_t count,
                                 struct ml_gpu_problem *problem);
enum ml_status ml_gpu_run_ladders(const struct ml_gpu_kernel *kernel, const struct ml_gpu_multiple multiples[],
                                  size_t count, struct ml_gpu_problem *problem);

/* The known-answer test, on a whole work-group. */
bool ml_gpu_test(const struct ml_gpu_kernel *kernel, struct ml_gpu_problem *problem);

#endif
