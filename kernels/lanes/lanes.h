/* The lane contract: all that the algorithms in kernels/cpu/ know of an instruction set.
 *
 * An instruction set's header (ML_LANE_HEADER) defines LANES and LANES_REGISTERS, says which multipliers it has
 * beside the 32-bit one (LANES_HAVE_IFMA, LANES_HAVE_FMA), and wraps a few instructions. plain.h defines them all
 * in C, and so is their specification.
 *
 * A form turns one kind of multiplier into arithmetic on limbs of `radix` bits. A source gets the best form for
 * long numbers, unless it first defines LANES_PREFER_MUL32 to take the 32-bit form in place of FMA. Each form gives:
 *
 *   limb, vec                        one limb, and LANES of them; +, - and [] work on a vec
 *   FORM_SIGNED                      limbs lie around zero (1), or from zero up (0)
 *   vec_from_integers, vec_to_integers    between a vec and an ivec of two's complement integers
 *   column, column_start(low)        a sum of products, held as low + high * 2^radix
 *   column_add(&sum, a, b)           sum += a * b
 *   column_low, column_high          its two parts, each a vec
 *   vec_carry(x), vec_rest(x, carry) x = rest + carry * 2^radix, where rest is a limb of `radix` bits
 *   vec_mul_low(a, b)                a limb of `radix` bits that is a * b modulo 2^radix, for any sum `a`
 *
 * Each form's header states its bounds, and a checking build asserts them. `radix`, `group` and lane counts must be
 * constants once a function is inlined. */
#ifndef KERNELS_LANES_H
#define KERNELS_LANES_H

#include "kernels/common.h"

#include ML_LANE_HEADER

#if LANES_HAVE_IFMA
#include "kernels/lanes/form_ifma.h"
#elif LANES_HAVE_FMA && !defined(LANES_PREFER_MUL32)
#include "kernels/lanes/form_fma.h"
#else
#include "kernels/lanes/form_mul32.h"
#endif

/* sum = 2 * sum. */
ML_INLINE void column_double(column *sum, int radix) {
    (void)radix;
    sum->low += sum->low;
#ifndef FORM_MUL32
    sum->high += sum->high - column_start(sum->low, radix).high;
#endif
}

ML_INLINE vec vec_splat(limb x) { return x - (vec){0}; }

/* `here` moved up by `lanes` lanes (0 to LANES), with the top of `below` entering underneath. */
ML_INLINE vec vec_shift(vec below, vec here, int lanes) { return (vec)lanes_shift((ivec)below, (ivec)here, lanes); }

/* The `group` limbs at `limbs`, repeated across the lanes. `group` is 1, 2 or LANES. */
ML_INLINE vec vec_broadcast(const limb *limbs, int group) { return (vec)lanes_broadcast(limbs, group); }

#endif
