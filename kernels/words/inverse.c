/* Constant-time inversion by Bernstein and Yang's division steps (eprint 2019/266), with delta starting at 1/2.
 *
 *   delta > 0 and g odd:  (delta, f, g) = (1 - delta, g, (g - f) / 2)
 *   otherwise:            (delta, f, g) = (1 + delta, f, (g + (g mod 2) f) / 2)
 *
 * From f = p and g = a, enough steps leave g = 0 and f = 1 or -1. The same steps on d = 0 and e = 1, modulo p, keep
 * f = d a and g = e a. docs/curves.md says more. */
#include "kernels/words/prime_field.h"

__extension__ typedef __int128 signed_dword;

/* RUN steps are taken inside one word, and RUNS runs make the matrix that is applied to the long numbers. */
enum { RUN = 20, RUNS = 3, RADIX = RUN * RUNS, MOST_LIMBS = 9 };
static const int64_t LIMB_MASK = ((int64_t)1 << RADIX) - 1;

/* Limbs in [0, 2^RADIX), except the last, which carries the sign. */
typedef int64_t long_number[MOST_LIMBS];

/* 2^steps (f, g) becomes (u f + v g, q f + r g). Each entry lies in (-2^steps, 2^steps]. */
struct matrix {
    int64_t u, v, q, r;
};

/* The state of a run. `behind` is -delta - 1/2, so it is negative when delta > 0. */
struct rows {
    int64_t f, g, behind;
};

ML_INLINE void division_step(struct rows *s) {
#if defined(__x86_64__) && !defined(ML_ROLLED) && ML_ASSEMBLY
    /* Conditional moves halve the chain of dependent instructions that masks would make. */
    int64_t term = -s->f, ahead = s->behind, swapped = -2 - s->behind;
    __asm__("shr $63, %[ahead]\n\t"
            "cmovz %[f], %[term]\n\t"
            "add %[g], %[term]\n\t"
            "dec %[behind]\n\t"
            "test %[g], %[ahead]\n\t"
            "cmovnz %[g], %[f]\n\t"
            "cmovnz %[swapped], %[behind]\n\t"
            "test $1, %b[g]\n\t"
            "cmovnz %[term], %[g]"
            : [f] "+&r"(s->f), [g] "+&r"(s->g), [behind] "+&r"(s->behind), [term] "+&r"(term), [ahead] "+&r"(ahead)
            : [swapped] "r"(swapped)
            : "cc");
    s->g >>= 1;
#else
    int64_t odd = (int64_t)ml_mask((ml_word)s->g), swap = odd & (int64_t)ml_mask((ml_word)s->behind >> 63);
    int64_t term = ((s->f ^ swap) - swap) & odd;
    s->f ^= (s->f ^ s->g) & swap;
    s->g = (s->g + term) >> 1;
    s->behind = (s->behind ^ swap) - 1;
#endif
}

/* A row holds the low bits of f or g, and above them its two entries of the matrix, so one step moves all three. */
enum { FIRST_ENTRY = RUN + 1, SECOND_ENTRY = 2 * FIRST_ENTRY };

ML_INLINE void read_row(int64_t row, int64_t *first, int64_t *second) {
    const int64_t half = (int64_t)1 << RUN;
    *second = (row + ((int64_t)1 << (SECOND_ENTRY - 1)) - half) >> SECOND_ENTRY;
    *first = (row - *second * ((int64_t)1 << SECOND_ENTRY) + half) >> FIRST_ENTRY;
}

/* The next RADIX steps, which depend only on the low limbs. */
ML_INLINE struct matrix take_steps(int64_t *behind, uint64_t f, uint64_t g) {
    const uint64_t low = ((uint64_t)1 << RUN) - 1;
    struct matrix all = {1, 0, 0, 1}, m;
    ML_EACH (run, RUNS) {
        struct rows s = {(int64_t)((f & low) | (uint64_t)1 << (FIRST_ENTRY + RUN)),
                         (int64_t)((g & low) | (uint64_t)1 << (SECOND_ENTRY + RUN)), *behind};
        ML_EACH (i, RUN) division_step(&s);
        *behind = s.behind;
        read_row(s.f, &m.u, &m.v);
        read_row(s.g, &m.q, &m.r);
        uint64_t next_f = ((uint64_t)m.u * f + (uint64_t)m.v * g) >> RUN;
        g = ((uint64_t)m.q * f + (uint64_t)m.r * g) >> RUN;
        f = next_f;
        all = (struct matrix){m.u * all.u + m.v * all.q, m.u * all.v + m.v * all.r, m.q * all.u + m.r * all.q,
                              m.q * all.v + m.r * all.r};
    }
    return all;
}

/* (a, b) = (m (a, b) + (a_times, b_times) p) / 2^RADIX, which must be exact. */
ML_INLINE void apply(int64_t *a, int64_t *b, const struct matrix *m, const int64_t *p, int64_t a_times, int64_t b_times,
                     int limbs) {
    signed_dword new_a = 0, new_b = 0;
    for (int i = 0; i < limbs; i++) {
        new_a += (signed_dword)m->u * a[i] + (signed_dword)m->v * b[i] + (signed_dword)a_times * p[i];
        new_b += (signed_dword)m->q * a[i] + (signed_dword)m->r * b[i] + (signed_dword)b_times * p[i];
        if (i) a[i - 1] = (int64_t)new_a & LIMB_MASK, b[i - 1] = (int64_t)new_b & LIMB_MASK;
        new_a >>= RADIX, new_b >>= RADIX;
    }
    a[limbs - 1] = (int64_t)new_a, b[limbs - 1] = (int64_t)new_b;
}

/* The multiple of p that makes x d + y e divisible by 2^RADIX, and keeps the quotient in (-2p, p) if d and e are. */
ML_INLINE int64_t multiple_to_add(const struct ml_field *field, int64_t x, const int64_t *d, int64_t y,
                                  const int64_t *e, int limbs) {
    int64_t times = (x & d[limbs - 1] >> 63) + (y & e[limbs - 1] >> 63);
    uint64_t low = (uint64_t)x * (uint64_t)d[0] + (uint64_t)y * (uint64_t)e[0];
    return times - (int64_t)(((uint64_t)times - low * field->negative_inverse) & (uint64_t)LIMB_MASK);
}

/* a = sign * a, plus p if a was negative. */
static void lift(int64_t *a, int64_t sign, const int64_t *p, int limbs) {
    int64_t negative = (int64_t)ml_mask((ml_word)a[limbs - 1] >> 63), carry = 0;
    for (int i = 0; i < limbs; i++) {
        carry += sign * (a[i] + (p[i] & negative));
        a[i] = i < limbs - 1 ? carry & LIMB_MASK : carry;
        carry >>= RADIX;
    }
}

void ml_field_invert(const struct ml_field *field, ml_word *r, const ml_word *a) {
    /* The number of steps is the bound that Wuille, Maxwell and O'Connor computed for this variant. */
    const int limbs = (int)ML_CEIL_DIV(field->bits + 2, RADIX), steps = (int)(45907 * field->bits + 26313) / 19929;
    long_number p = {0}, f = {0}, g = {0}, d = {0}, e = {1};
    for (int i = 0; i < limbs; i++) {
        f[i] = p[i] = (int64_t)ml_words_bits(field->words, field->count, (size_t)i * RADIX, RADIX);
        g[i] = (int64_t)ml_words_bits(a, field->count, (size_t)i * RADIX, RADIX);
    }
    int64_t behind = -1;
    for (int done = 0; done < steps; done += RADIX) {
        struct matrix m = take_steps(&behind, (uint64_t)f[0], (uint64_t)g[0]);
        apply(f, g, &m, p, 0, 0, limbs);
        apply(d, e, &m, p, multiple_to_add(field, m.u, d, m.v, e, limbs), multiple_to_add(field, m.q, d, m.r, e, limbs),
              limbs);
    }
    lift(d, f[limbs - 1] >> 63 | 1, p, limbs);
    lift(d, 1, p, limbs);

    ml_word words[ML_FIELD_WORDS + 1] = {0};
    for (int i = 0; i < limbs; i++) {
        ml_dword limb = (ml_dword)(ml_word)d[i] << i * RADIX % 64;
        words[i * RADIX / 64] |= (ml_word)limb;
        words[i * RADIX / 64 + 1] |= (ml_word)(limb >> 64);
    }
    memcpy(r, words, field->count * sizeof *r);
}
