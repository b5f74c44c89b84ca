/* The vector machine paper's study on the counting model. Every count comes from a product that BN has checked.
 * Usage: bench_vector_machine [BITS DEPTH LANES] */
#include <openssl/bn.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/papers/vector_machine/programs.h"
#include "bench/support/race.h"

static void to_words(uint32_t *words, const BIGNUM *x) {
    require(BN_bn2lebinpad(x, (uint8_t *)words, PADDED_WORDS * sizeof *words) > 0, "room for an operand");
}

/* With `extreme`, the modulus is all ones and both operands are one less. */
static long run(enum scanning scanning, int bits, int depth, int lanes, int extreme) {
    static struct multiplication job;
    BN_CTX *ctx = BN_CTX_new();
    BN_CTX_start(ctx);
    BIGNUM *n = BN_CTX_get(ctx), *a = BN_CTX_get(ctx), *b = BN_CTX_get(ctx), *x = BN_CTX_get(ctx);
    require(extreme
                ? BN_set_bit(n, bits) && BN_sub_word(n, 1) && BN_sub(a, n, BN_value_one()) && BN_copy(b, a)
                : BN_rand(n, bits, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ODD) && BN_rand_range(a, n) && BN_rand_range(b, n),
            "operands");
    require(BN_set_bit(x, 32) && BN_mod_inverse(x, n, x, ctx), "the inverse");
    job = (struct multiplication){.words = (bits + 31) / 32, .negative_inverse = 0 - (uint32_t)BN_get_word(x)};
    to_words(job.a, a), to_words(job.b, b), to_words(job.modulus, n);

    struct machine machine = {.depth = depth, .lanes = lanes};
    montgomery_multiply(&machine, &job, scanning);

    require(BN_lebin2bn((const uint8_t *)(job.memory + 1), sizeof job.memory - sizeof *job.memory, x) &&
                BN_mod_mul(a, a, b, n, ctx) && BN_lshift1(b, n) && BN_cmp(x, b) < 0 &&
                BN_mod_lshift(x, x, 32 * job.words, n, ctx) && !BN_cmp(x, a),
            "the product");
    BN_CTX_free(ctx);
    return machine.cycles;
}

static long cycles(enum scanning scanning, int bits, int depth, int lanes) {
    const long count = run(scanning, bits, depth, lanes, 0);
    require(count == run(scanning, bits, depth, lanes, 1), "a count that does not depend on the operands");
    return count;
}

static void compare_with_paper(void) {
    puts("Cycles at 1,024 bits. The paper counts 4,095 for CIOS and 3,296 for FIOS.\ndepth lanes    CIOS    FIOS  FIOS "
         "saves");
    const int shapes[][2] = {{32, 32}, {32, 8}, {32, 2}, {16, 16}, {8, 8}, {4, 4}, {1, 1}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        const long coarse = cycles(CIOS, 1024, shapes[i][0], shapes[i][1]),
                   fine = cycles(FIOS, 1024, shapes[i][0], shapes[i][1]);
        printf("%5d %5d %7ld %7ld %10.1f%%\n", shapes[i][0], shapes[i][1], coarse, fine,
               100.0 * (double)(coarse - fine) / (double)coarse);
    }
}

/* One row of FIOS counts, each with its ratio to the one before. */
static void print_step(long count, long *before) {
    printf(" %7ld", count);
    if (*before) printf(" (%4.2f)", (double)count / (double)*before);
    *before = count;
}

static void vary_length(void) {
    puts("\nFIOS by length: 512, 1,024, 2,048 and 4,096 bits, with a lane for each word of depth.");
    for (int depth = 1; depth <= MOST_DEPTH; depth *= 2, puts("")) {
        long before = 0;
        printf("depth %3d:", depth);
        for (int bits = 512; bits <= 4096; bits *= 2) print_step(cycles(FIOS, bits, depth, depth), &before);
    }
}

static void vary_depth(void) {
    puts("\nFIOS by depth: 1, 2, 4 and so on to 128, with a lane for each word.");
    for (int bits = 1024; bits <= 4096; bits *= 2, puts("")) {
        long before = 0;
        printf("%4d bits:", bits);
        for (int depth = 1; depth <= MOST_DEPTH; depth *= 2) print_step(cycles(FIOS, bits, depth, depth), &before);
    }
}

static void vary_lanes(void) {
    puts("\nFIOS at 1,024 bits by lanes: 1, 2, 4 and so on to the depth.");
    for (int depth = 4; depth <= 32; depth *= 2, puts("")) {
        long before = 0;
        printf("depth %3d:", depth);
        for (int lanes = 1; lanes <= depth; lanes *= 2) print_step(cycles(FIOS, 1024, depth, lanes), &before);
    }
}

static int argument(const char *text, long least, long most) {
    char *end = NULL;
    const long number = strtol(text, &end, 10);
    require(!*end && number >= least && number <= most,
            "32 to 8,192 bits, a depth of 1 to 128, and no more lanes than that depth");
    return (int)number;
}

int main(int argc, char **argv) {
    require(argc == 1 || argc == 4, "usage: bench_vector_machine [BITS DEPTH LANES]");
    if (argc == 4) {
        const int bits = argument(argv[1], 32, 32L * MOST_WORDS), depth = argument(argv[2], 1, MOST_DEPTH),
                  lanes = argument(argv[3], 1, depth);
        printf("CIOS %ld cycles, FIOS %ld\n", cycles(CIOS, bits, depth, lanes), cycles(FIOS, bits, depth, lanes));
        return 0;
    }
    compare_with_paper();
    vary_length();
    vary_depth();
    vary_lanes();
    return 0;
}
