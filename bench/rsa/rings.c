/* The ring kernels alone: nanoseconds for a squaring, a multiplication and a table look-up, and what they add up to.
 * Usage: bench_rings BACKEND [BITS...] */
#include <openssl/rand.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/support/race.h"
#include "engine_src/core/backends.h"
#include "engine_src/core/memory.h"
#include "kernels/float_mode.h"

enum { REPEATS = 20, MOST_WORDS = 64 };

struct subject {
    struct ml_ring ring;
    void *x, *y, *workspace;
    const ml_word *numbers[ML_MOST_LANES];
    const struct ml_modulus *moduli[ML_MOST_LANES];
};

static void square(void *argument) {
    struct subject *s = argument;
    s->ring.square(&s->ring, s->x, s->x, REPEATS);
}

static void multiply(void *argument) {
    struct subject *s = argument;
    for (int i = 0; i < REPEATS; i++) s->ring.multiply(&s->ring, s->x, s->x, s->y);
}

static void pick(void *argument) {
    static const unsigned index[ML_MOST_LANES];
    struct subject *s = argument;
    for (int i = 0; i < REPEATS; i++) s->ring.pick(&s->ring, s->y, s->workspace, 1U << s->ring.window, index);
}

static void power(void *argument) {
    struct subject *s = argument;
    ml_ring_power(&s->ring, s->x, s->x, s->numbers, s->ring.bits, s->workspace);
}

static void build(void *argument) {
    struct subject *s = argument;
    s->ring.build(&s->ring, (void *)s->ring.tables, s->moduli, s->numbers);
}

static void time_ring(const struct ml_backend *backend, enum ml_layout layout, unsigned bits) {
    static const char *const names[] = {"solo", "pair", "batch"};
    struct subject s;
    require(bits % 64 == 0 && bits >= ML_SHORTEST_MODULUS && bits <= 64 * MOST_WORDS,
            "a multiple of 64 bits, from 128 to 4,096");
    if (!backend->plan_ring(&s.ring, layout, bits)) return;
    ml_word n[MOST_WORDS];
    struct ml_modulus modulus;
    require(RAND_bytes((unsigned char *)n, sizeof n) > 0, "random bytes");
    n[0] |= 1, n[bits / 64 - 1] |= (ml_word)1 << 63;
    ml_modulus_init(&modulus, n, bits);
    ml_word number[MOST_WORDS];
    ml_modulus_power_of_two(&modulus, number, s.ring.seed_bits ? s.ring.seed_bits : 3 * bits);
    for (int i = 0; i < ML_MOST_LANES; i++) s.moduli[i] = &modulus, s.numbers[i] = number;

    char *memory =
        ml_alloc(s.ring.table_bytes + s.ring.scratch_bytes + 2 * s.ring.residue_bytes + ml_ring_power_bytes(&s.ring));
    require(memory != NULL, "memory");
    s.ring.moduli = s.moduli, s.ring.tables = memory, s.ring.scratch = memory + s.ring.table_bytes;
    s.x = (char *)s.ring.scratch + s.ring.scratch_bytes;
    s.y = (char *)s.x + s.ring.residue_bytes, s.workspace = (char *)s.y + s.ring.residue_bytes;
    build(&s);
    s.ring.load(&s.ring, s.x, s.numbers);

    struct contender parts[] = {{.call = power, .argument = &s},
                                {.call = pick, .argument = &s},
                                {.call = square, .argument = &s},
                                {.call = multiply, .argument = &s},
                                {.call = build, .argument = &s}};
    race(parts, ML_COUNT(parts), 0.15);
    printf("%-6s %5u %6u %6u %9.1f %9.1f %9.1f %9.2f %9.1f\n", names[layout], bits, s.ring.limbs, s.ring.radix,
           parts[2].best * 1e3 / REPEATS, parts[3].best * 1e3 / REPEATS, parts[1].best * 1e3 / REPEATS, parts[4].best,
           parts[0].best / s.ring.width);
    ml_free(memory);
}

int main(int argc, char **argv) {
    const struct ml_backend *backend = argc > 1 ? ml_backend_named(argv[1]) : NULL;
    require(backend != NULL, "usage: bench_rings BACKEND [BITS...], with a backend that runs here");
    ml_float_enter();
    printf("layout  bits  limbs  radix square ns  mult. ns   pick ns  build us  power us, each\n");
    for (enum ml_layout layout = 0; layout < ML_LAYOUTS; layout++) {
        for (unsigned bits = 1024; argc == 2 && bits <= 2048; bits += 512) time_ring(backend, layout, bits);
        for (int i = 2; i < argc; i++) time_ring(backend, layout, (unsigned)strtoul(argv[i], NULL, 10));
    }
    return 0;
}
