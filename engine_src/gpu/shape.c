#include "engine_src/gpu/shape.h"

enum { WARP = 32, QUAD_BYTES = 16, FIRST_TENSOR_GENERATION = 8 };

/* As in struct ml_gpu_shape. */
struct layout {
    unsigned short channels, team, rows, group, window, registers;
    bool half_table, private_channels;
};

/* Layouts for an H100. bench_gpu_kernels times any other by name. */
static const struct size {
    enum ml_gpu_task task;
    unsigned bits;
    struct layout portable, tensor;
} sizes[ML_GPU_SIZES] = {
    {ML_GPU_POWER, 512, {20, 4, 2, 128, 4, 0, false, true}, {20, 4, 2, 128, 3, 0, false, true}},
    {ML_GPU_POWER, 1024, {36, 12, 2, 192, 4, 0, false, true}, {36, 4, 2, 128, 3, 0, true, false}},
    {ML_GPU_POWER, 1536, {56, 14, 2, 224, 4, 0, false, true}, {56, 4, 2, 128, 4, 0, true, false}},
    {ML_GPU_POWER, 2048, {72, 24, 2, 192, 5, 0, false, true}, {72, 4, 2, 128, 4, 0, true, false}},
    {ML_GPU_POWER, 3072, {112, 16, 2, 128, 5, 0, false, true}, {0}},
    {ML_GPU_POWER, 4096, {160, 32, 2, 128, 5, 0, false, true}, {0}},
    {ML_GPU_LADDER, 192, {8, 2, 1, 128, 0, 0, false, true}, {8, 4, 2, 128, 0, 0, false, true}},
    {ML_GPU_LADDER, 224, {10, 2, 1, 128, 0, 0, false, true}, {12, 4, 2, 128, 0, 0, false, true}},
    {ML_GPU_LADDER, 256, {10, 2, 1, 128, 0, 0, false, true}, {12, 4, 2, 128, 0, 0, false, true}},
    {ML_GPU_LADDER, 384, {16, 4, 1, 128, 0, 0, false, true}, {16, 4, 2, 128, 0, 0, false, true}},
    {ML_GPU_LADDER, 521, {20, 4, 1, 128, 0, 0, false, true}, {0}},
};

int ml_gpu_size(enum ml_gpu_task task, unsigned bits) {
    for (int i = 0; i < ML_GPU_SIZES; i++)
        if (sizes[i].task == task && (task == ML_GPU_POWER ? bits <= sizes[i].bits : bits == sizes[i].bits)) return i;
    return -1;
}

bool ml_gpu_choose_shape(struct ml_gpu_shape *shape, int size, enum ml_gpu_extension extension,
                         const struct ml_gpu_traits *traits) {
    const struct layout *layout = extension == ML_GPU_PORTABLE ? &sizes[size].portable : &sizes[size].tensor;
    if (!layout->channels || (extension == ML_GPU_TENSOR && traits->nvidia_generation < FIRST_TENSOR_GENERATION))
        return false;
    *shape = (struct ml_gpu_shape){
        .task = sizes[size].task,
        .extension = extension,
        .bits = sizes[size].bits,
        .channels = layout->channels,
        /* Sums between multiplications, or over very many channels, take one more spare bit. */
        .channel_bits = sizes[size].task == ML_GPU_POWER && layout->channels < 128 ? 29 : 28,
        .team = layout->team,
        .rows = layout->rows,
        .group = layout->group,
        .window = layout->window,
        .registers = traits->is_gpu && traits->nvidia_generation ? layout->registers : 0,
        .half_table = layout->half_table,
        .private_channels = layout->private_channels,
        .optimised = traits->is_gpu,
        .inline_ptx = traits->is_gpu && traits->nvidia_generation,
    };
    /* A CPU computes a group's spare places one after another, and PoCL is slow to build a ladder's many barriers. */
    if (!traits->is_gpu && extension == ML_GPU_PORTABLE && shape->task == ML_GPU_LADDER)
        shape->team = shape->rows = shape->group = 1;
    else if (!traits->is_gpu)
        shape->group = extension == ML_GPU_PORTABLE ? 2 * shape->team : WARP;
    while (shape->group > traits->largest_group && shape->group > shape->team) shape->group /= 2;
    size_t local_quads = 2 * ml_gpu_matrix_quads(shape) + ml_gpu_exchange_quads(shape);
    shape->local_matrix = traits->is_gpu && local_quads * QUAD_BYTES <= traits->local_bytes;
    return true;
}

size_t ml_gpu_matrix_quads(const struct ml_gpu_shape *shape) {
    size_t slots = shape->channels / shape->team;
    if (shape->extension == ML_GPU_PORTABLE) return (size_t)(shape->channels / 4 + 1) * shape->channels;
    return slots * (slots / 2 + 1) * WARP;
}

size_t ml_gpu_exchange_quads(const struct ml_gpu_shape *shape) {
    if (shape->extension == ML_GPU_PORTABLE)
        return 2 * ml_gpu_group_operations(shape) * ML_CEIL_DIV(shape->channels + shape->team, 4);
    return shape->extension == ML_GPU_TENSOR_TWIN ? (shape->channels / shape->team / 2 + 2) * WARP : 1;
}

size_t ml_gpu_group_workspace_bytes(const struct ml_gpu_shape *shape) {
    const size_t held = (size_t)shape->channels / shape->team * shape->rows;
    const size_t entry_pairs = shape->half_table ? ML_CEIL_DIV(held, 2) : held;
    const size_t table_pairs = shape->task == ML_GPU_POWER ? entry_pairs << shape->window : 0;
    return (table_pairs + held) * shape->group * 2 * sizeof(int32_t);
}
