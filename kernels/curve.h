/* The contract of a backend's curve kernels: scalar multiplication on short Weierstrass curves of prime order.
 * backend.h's rules hold. The caller checks ranges and points, supplies the scratch space, and wipes it. */
#ifndef KERNELS_CURVE_H
#define KERNELS_CURVE_H

#include "kernels/backend.h"
#include "kernels/words/prime_field.h"

enum ml_curve_id { ML_P192, ML_P224, ML_P256, ML_P384, ML_P521, ML_CURVE25519, ML_CURVES };

/* The point (x / z, y / z), each below p; z is 0 at infinity. A point goes into a kernel with z = 2^scale_bits
 * modulo p, and comes out with any z. */
struct ml_point {
    ml_number x, y, z;
};

/* One scalar multiplication. The comb reads `table`, and the ladder reads `point`. Both write `point`. */
struct ml_multiple {
    ml_number scalar;
    const void *table;
    struct ml_point point;
};

enum { ML_MOST_LADDERS = 3 };

struct ml_curve_kernel {
    unsigned scale_bits;

    /* Multiplies the tables' points by scalars in [0, n / 2], 1 to `lanes` of them. Its scratch space is
     * comb_bytes + count * comb_bytes_each. */
    void (*comb)(struct ml_multiple *const multiples[], size_t count, void *scratch);
    size_t comb_bytes, comb_bytes_each;

    /* Makes the comb's table of a public point. `a` is the curve's coefficient times 2^scale_bits. */
    void (*make_table)(void *table, const struct ml_point *point, const ml_word *a, void *scratch);
    size_t table_bytes, make_table_bytes;

    /* Multiplies each point by 2^bits + scalar, where `bits` is the length of p, for a curve with a = -3. That sum
     * must be k + n or k + 2n, for k in [2, n / 2].
     *
     * On Curve25519 it is instead the x-only ladder of RFC 7748, for any even scalar below 2^255; y means
     * nothing there.
     *
     * A ladder takes up to `most` multiples, and is the fastest from `fewest` on. The first gives each multiple one
     * lane; the next give it more, in less scratch space, down to one whose `fewest` is 1. */
    struct ml_ladder {
        void (*run)(struct ml_multiple *const multiples[], size_t count, void *scratch);
        size_t bytes, fewest, most;
    } ladders[ML_MOST_LADDERS];
};

struct ml_curve_kernels {
    const struct ml_curve_kernel *of[ML_CURVES];
};

/* The ladder for the next of `count` multiples. */
static inline const struct ml_ladder *ml_ladder_for(const struct ml_curve_kernel *kernel, size_t count) {
    const struct ml_ladder *ladder = kernel->ladders;
    while (ladder->fewest > ML_MAX(count, 1)) ladder++;
    return ladder;
}

#ifdef ML_BACKEND
extern const struct ml_curve_kernels ML_SYMBOL(curves);
extern const struct ml_curve_kernel ML_SYMBOL(p192), ML_SYMBOL(p224), ML_SYMBOL(p256), ML_SYMBOL(p384), ML_SYMBOL(p521),
    ML_SYMBOL(curve25519);
#endif

#endif
