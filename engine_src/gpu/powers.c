/* The records of kernels/opencl/power.cl. Each part of each power is one operation, and carries its own modulus. */
#include "engine_src/core/memory.h"
#include "engine_src/gpu/kernel.h"

struct item {
    struct ml_power_part part;
    const ml_word *range_squared;
};

struct job {
    const struct ml_gpu_kernel *kernel;
    const struct ml_engine *engine;
    const struct ml_backend *backend;
    struct item *items;
    enum ml_status status;
};

struct square_order {
    const struct ml_gpu_kernel *kernel;
    const struct ml_modulus *modulus;
};

static void build_range_squared(void *table, const void *argument) {
    const struct square_order *order = argument;
    ml_gpu_reduce_range_squared(order->kernel, order->modulus, table);
}

static const ml_word *range_squared_of(const struct ml_gpu_kernel *kernel, struct ml_moduli *moduli, unsigned part) {
    static const char owner;
    const struct square_order order = {kernel, &moduli->part[part]};
    const unsigned bases = kernel->shape.channels * 32 + kernel->shape.channel_bits;
    return ml_moduli_tables(moduli, &owner, bases * ML_MOST_PARTS + part, order.modulus->count * sizeof(ml_word),
                            build_range_squared, &order);
}

static void pack(void *record, size_t index, void *argument) {
    const struct job *job = argument;
    const struct item *item = &job->items[index];
    const struct ml_power *power = item->part.power;
    const unsigned part = item->part.part, words = ML_WORDS(job->kernel->shape.bits);
    const struct ml_modulus *modulus = &power->moduli->part[part];
    const ml_word *numbers[] = {modulus->words, item->range_squared, power->base[part], power->factor[part]};
    ml_word *out = record;
    for (size_t i = 0; i < ML_COUNT(numbers); i++, out += words) {
        if (numbers[i])
            memcpy(out, numbers[i], modulus->count * sizeof(ml_word));
        else
            out[0] = 1;
    }
    memcpy(out, power->exponent[part], ML_WORDS(power->exponent_bits) * sizeof(ml_word));
}

static void unpack(const void *record, size_t index, void *argument) {
    struct job *job = argument;
    const struct ml_power_part part = job->items[index].part;
    const ml_word *result = record, *shares_a_prime = result + ML_WORDS(job->kernel->shape.bits);
    ml_declassify(shares_a_prime, sizeof *shares_a_prime, "a secret modulus is prime, so this is always zero for it");
    if (!*shares_a_prime)
        memcpy(part.power->result[part.part], result, part.power->moduli->part[part.part].count * sizeof(ml_word));
    else if (job->status == ML_OK)
        job->status = job->backend ? ml_power_solo(job->engine, job->backend, ML_EXPONENT_SECRET, part) : ML_DELEGATE;
}

enum ml_status ml_gpu_run_powers(const struct ml_gpu_kernel *kernel, const struct ml_engine *engine,
                                 const struct ml_backend *backend, const struct ml_power powers[], size_t count,
                                 struct ml_gpu_problem *problem) {
    struct job job = {kernel, engine, backend, ml_alloc(count * ML_MOST_PARTS * sizeof *job.items), ML_OK};
    if (!job.items) return ML_NO_MEMORY;
    struct ml_gpu_batch batch = {
        .pack = pack, .unpack = unpack, .argument = &job, .patience_seconds = kernel->patience_seconds};
    for (size_t i = 0; i < count; i++) {
        batch.parameter = ML_MAX(batch.parameter, powers[i].exponent_bits);
        for (unsigned part = 0; part < powers[i].moduli->parts; part++) {
            struct item item = {{&powers[i], part}, range_squared_of(kernel, powers[i].moduli, part)};
            if (!item.range_squared) job.status = ML_NO_MEMORY;
            job.items[batch.count++] = item;
        }
    }
    batch.input_words = 4 * ml_gpu_words(&kernel->shape) + 2 * (ML_WORDS(batch.parameter) + 1);
    batch.output_words = ml_gpu_words(&kernel->shape) + 2;
    if (job.status == ML_OK && !kernel->driver->run(kernel->program, &batch, problem)) job.status = ML_DELEGATE;
    ml_free(job.items);
    return job.status;
}
