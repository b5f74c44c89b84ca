/* The ring for long moduli: its sizes, its tables, and the way in and out. */
#include "engine_src/multipartite/long_ring.h"

#include "engine_src/power/power.h"

/* Hands out consecutive arrays of limbs or columns. A cursor that starts at 0 measures them. */
static void *take(uintptr_t *cursor, int length) {
    void *array = (void *)*cursor;
    *cursor += ML_ALIGNED((size_t)length * sizeof(ml_limb));
    return array;
}

static struct ml_long lay_out(const struct ml_ring *ring, uintptr_t *tables, uintptr_t *scratch) {
    const struct ml_long_kernels *kernels = ring->context;
    struct ml_long l = {.kernels = kernels,
                        .block = kernels->block,
                        .length = (int)ring->limbs,
                        .shift = (int)(ring->seed_bits / 2 / ring->radix)};
    l.modulus = take(tables, l.length);
    l.inverse = take(tables, l.shift);
    l.entry = take(tables, l.length);
    l.offset = take(tables, l.length);
    if (l.shift < l.length) {
        l.reciprocal_length = l.length - l.shift + l.block;
        l.complement = take(tables, l.length);
        l.reciprocal = take(tables, l.reciprocal_length);
    }
    l.sum = take(scratch, 2 * l.length + l.block);
    l.estimate = take(scratch, 2 * l.length + l.block);
    l.digits = take(scratch, l.length);
    l.quotient = take(scratch, l.length);
    l.operand = take(scratch, l.length);
    l.karatsuba = take(scratch, ml_long_scratch(kernels, l.length));
    return l;
}

struct ml_long ml_long_view(const struct ml_ring *ring) {
    return lay_out(ring, &(uintptr_t){(uintptr_t)ring->tables}, &(uintptr_t){(uintptr_t)ring->scratch});
}

/* The columns of x * 2^shift, modulo R^length. */
static void to_columns(const struct ml_long *l, ml_column *r, int length, const ml_word *x, size_t count,
                       size_t shift) {
    const unsigned radix = (unsigned)l->kernels->radix;
    size_t at = 0;
    for (int i = 0; i < length; i++, at += radix)
        if (at >= shift)
            r[i] = (ml_column)ml_words_bits(x, count, at - shift, radix);
        else if (shift - at < radix)
            r[i] = (ml_column)(ml_words_bits(x, count, 0, radix - (unsigned)(shift - at)) << (shift - at));
        else
            r[i] = 0;
}

static void to_limbs(const struct ml_long *l, const ml_limb *r, int length, const ml_word *x, size_t count) {
    to_columns(l, l->sum, length, x, count, 0);
    l->kernels->settle((ml_limb *)r, l->sum, length, 0);
}

/* x = -x / modulus, modulo 2^(64 * count), by Hensel's division. x has room for twice as many words. */
static void divide_from_below(ml_word *x, size_t count, const struct ml_modulus *modulus) {
    ml_word *divisor = memset(x + count, 0, count * sizeof *x);
    memcpy(divisor, modulus->words, ML_MIN(count, modulus->count) * sizeof *x);
    for (size_t i = 0; i < count; i++) {
        ml_word digit = x[i] * modulus->negative_inverse;
        ml_words_add_product(x + i, divisor, count - i, digit);
        x[i] = digit;
    }
}

/* A power of two less its remainder is a multiple of the modulus, so the quotient can be found from below. */
static void build_reciprocal(const struct ml_long *l, const struct ml_modulus *modulus, size_t lift) {
    const size_t radix = (size_t)l->kernels->radix, count = ML_WORDS((size_t)l->reciprocal_length * radix);
    const size_t exponent = (size_t)(l->length - l->block + l->reciprocal_length) * radix - lift;
    ml_word *x = memset(l->estimate, 0, count * sizeof *x);
    ml_modulus_power_of_two(modulus, x, exponent);
    for (size_t i = exponent / 64; i < count; i++) x[i] |= ~(ml_word)0 << (i == exponent / 64 ? exponent % 64 : 0);
    divide_from_below(x, count, modulus);
    to_limbs(l, l->reciprocal, l->reciprocal_length, x, count);
}

static void build(const struct ml_ring *ring, void *tables, const struct ml_modulus *const moduli[],
                  const ml_word *const seeds[]) {
    const struct ml_long l = lay_out(ring, &(uintptr_t){(uintptr_t)tables}, &(uintptr_t){(uintptr_t)ring->scratch});
    const struct ml_modulus *modulus = moduli[0];
    const size_t lift = ring->limbs * ring->radix - ML_LONG_HEADROOM - modulus->bits;
    to_limbs(&l, l.modulus, l.length, modulus->words, modulus->count);
    to_limbs(&l, l.entry, l.length, seeds[0], modulus->count);
    to_columns(&l, (ml_column *)l.offset, l.length, modulus->words, modulus->count, lift + ML_LONG_OFFSET);

    const size_t count = ML_WORDS((size_t)l.shift * ring->radix);
    ml_word *inverse = memset(l.estimate, 0, count * sizeof *inverse);
    inverse[0] = 1;
    divide_from_below(inverse, count, modulus);
    to_limbs(&l, l.inverse, l.shift, inverse, count);
    if (l.shift == l.length) return;

    to_columns(&l, l.sum, l.length, modulus->words, modulus->count, lift);
    for (int i = 0; i < l.length; i++) l.sum[i] = -l.sum[i];
    l.kernels->settle((ml_limb *)l.complement, l.sum, l.length, ML_SETTLE_SIGNED);
    build_reciprocal(&l, modulus, lift);
}

static void load(const struct ml_ring *ring, void *r, const ml_word *const x[]) {
    const struct ml_long l = ml_long_view(ring);
    to_limbs(&l, l.operand, l.length, x[0], ring->moduli[0]->count);
    ml_long_multiply(&l, r, l.operand, l.entry);
}

/* Columns to words, in place. Their value is positive and below R^length. */
static ml_word *to_words(const struct ml_long *l, ml_column *columns) {
    const unsigned radix = (unsigned)l->kernels->radix;
    ml_word *word = (ml_word *)columns;
    ml_dword waiting = 0;
    unsigned waiting_bits = 0;
    ml_column carry = 0;
    for (int i = 0; i < l->length; i++) {
        carry += columns[i];
        waiting |= (ml_dword)((ml_word)carry & (((ml_word)1 << radix) - 1)) << waiting_bits;
        carry >>= radix;
        if ((waiting_bits += radix) < 64) continue;
        *word++ = (ml_word)waiting;
        waiting >>= 64;
        waiting_bits -= 64;
    }
    *word = (ml_word)waiting;
    return (ml_word *)columns;
}

static void store(const struct ml_ring *ring, ml_word *const x[], const void *a) {
    const struct ml_long l = ml_long_view(ring);
    ml_long_clear(l.sum, (struct ml_span){0, 2 * l.length});
    l.kernels->add_limbs(l.sum, a, l.length);
    ml_partial_montgomery(&l, (struct ml_span){0, l.length});
    ml_long_finish(&l, l.operand);

    ml_long_clear(l.sum, (struct ml_span){0, l.length});
    l.kernels->add_limbs(l.sum, l.operand, l.length);
    ml_modulus_reduce(ring->moduli[0], x[0], to_words(&l, l.sum), (size_t)ring->limbs * ring->radix);
}

static void multiply(const struct ml_ring *ring, void *r, const void *a, const void *b) {
    const struct ml_long l = ml_long_view(ring);
    ml_long_multiply(&l, r, a, b);
}

static void square(const struct ml_ring *ring, void *r, const void *a, unsigned times) {
    const struct ml_long l = ml_long_view(ring);
    for (; times--; a = r) ml_long_multiply(&l, r, a, NULL);
}

static void pick(const struct ml_ring *ring, void *r, const void *table, unsigned entries, const unsigned index[]) {
    const struct ml_long_kernels *kernels = ring->context;
    kernels->pick(r, table, (int)ring->limbs, (int)(ring->residue_bytes / sizeof(ml_limb)), entries, index[0]);
}

bool ml_long_plan(const struct ml_backend *backend, struct ml_ring *ring, unsigned bits, enum ml_long_shift shift) {
    const struct ml_long_kernels *kernels = backend->longs;
    if (bits > ML_LONGEST_MODULUS) return false;
    const unsigned radix = (unsigned)kernels->radix, block = (unsigned)kernels->block;
    const unsigned blocks = ML_MAX(2, ML_CEIL_DIV(bits + ML_LONG_HEADROOM, block * radix));
    const unsigned shifted_blocks = shift == ML_SHIFT_WHOLE ? blocks : (blocks + 1) / 2;
    *ring = (struct ml_ring){.width = 1,
                             .bits = bits,
                             .window = shift == ML_SHIFT_WHOLE && bits > 12288 ? 6 : 5,
                             .seed_bits = 2 * shifted_blocks * block * radix,
                             .limbs = blocks * block,
                             .radix = radix,
                             .residue_bytes = ML_ALIGNED(sizeof(ml_limb) * blocks * block),
                             .build = build,
                             .load = load,
                             .store = store,
                             .multiply = multiply,
                             .square = square,
                             .pick = pick,
                             .context = (void *)kernels};
    uintptr_t tables = 0, scratch = 0;
    lay_out(ring, &tables, &scratch);
    ring->table_bytes = tables;
    ring->scratch_bytes = scratch;
    return true;
}

bool ml_plan_long_ring(const struct ml_backend *backend, struct ml_ring *ring, unsigned bits) {
    return ml_long_plan(backend, ring, bits, ML_SHIFT_WHOLE);
}
