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

struct inversion {
    long_number p, f, g, d, e;
    int64_t behind;
    struct matrix steps;
};

/* Finds the next RADIX steps, which depend only on the low limbs. One step waits for the last, so a second inversion
 * beside the first costs much less than the first. */
ML_INLINE void take_steps(struct inversion inversions[], int count) {
    const uint64_t low = ((uint64_t)1 << RUN) - 1;
    uint64_t f[ML_MOST_AT_ONCE], g[ML_MOST_AT_ONCE];
    struct rows rows[ML_MOST_AT_ONCE];
    struct matrix all[ML_MOST_AT_ONCE], m;
    ML_EACH (n, count) {
        f[n] = (uint64_t)inversions[n].f[0], g[n] = (uint64_t)inversions[n].g[0];
        rows[n].behind = inversions[n].behind;
        all[n] = (struct matrix){1, 0, 0, 1};
    }
    ML_EACH (run, RUNS) {
        ML_EACH (n, count) {
            rows[n].f = (int64_t)((f[n] & low) | (uint64_t)1 << (FIRST_ENTRY + RUN));
            rows[n].g = (int64_t)((g[n] & low) | (uint64_t)1 << (SECOND_ENTRY + RUN));
        }
        ML_EACH (i, RUN)
            ML_EACH (n, count) division_step(&rows[n]);
        ML_EACH (n, count) {
            read_row(rows[n].f, &m.u, &m.v);
            read_row(rows[n].g, &m.q, &m.r);
            const uint64_t next_f = ((uint64_t)m.u * f[n] + (uint64_t)m.v * g[n]) >> RUN;
            g[n] = ((uint64_t)m.q * f[n] + (uint64_t)m.r * g[n]) >> RUN;
            f[n] = next_f;
            const struct matrix a = all[n];
            all[n] = (struct matrix){m.u * a.u + m.v * a.q, m.u * a.v + m.v * a.r, m.q * a.u + m.r * a.q,
                                     m.q * a.v + m.r * a.r};
        }
    }
    ML_EACH (n, count) inversions[n].behind = rows[n].behind, inversions[n].steps = all[n];
}

/* (a, b) = (m (a, b) + (a_times, b_times) p) / 2^RADIX, which must be exact. */
ML_INLINE void apply(int64_t *a, int64_t *b, const struct matrix *m, const int64_t *p, int64_t a_times, int64_t b_times,
                     int limbs) {
    const int64_t u = m->u, v = m->v, q = m->q, r = m->r;
    signed_dword new_a = 0, new_b = 0;
    ML_EACH (i, limbs) {
        new_a += (signed_dword)u * a[i] + (signed_dword)v * b[i] + (signed_dword)a_times * p[i];
        new_b += (signed_dword)q * a[i] + (signed_dword)r * b[i] + (signed_dword)b_times * p[i];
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
ML_INLINE void lift(int64_t *a, int64_t sign, const int64_t *p, int limbs) {
    int64_t negative = (int64_t)ml_mask((ml_word)a[limbs - 1] >> 63), carry = 0;
    ML_EACH (i, limbs) {
        carry += sign * (a[i] + (p[i] & negative));
        a[i] = i < limbs - 1 ? carry & LIMB_MASK : carry;
        carry >>= RADIX;
    }
}

ML_INLINE void begin(struct inversion *s, const struct ml_field *field, const ml_word *a, int limbs) {
    s->behind = -1;
    ML_EACH (i, limbs) {
        s->f[i] = s->p[i] = (int64_t)ml_words_bits(field->words, field->count, (size_t)i * RADIX, RADIX);
        s->g[i] = (int64_t)ml_words_bits(a, field->count, (size_t)i * RADIX, RADIX);
        s->d[i] = 0, s->e[i] = i == 0;
    }
}

ML_INLINE void end(struct inversion *s, const struct ml_field *field, ml_word *r, int limbs) {
    /* f is 1 or -1, so its lowest limb shows the sign. If the number was 0, so is d. */
    lift(s->d, 1 - (s->f[0] & 2), s->p, limbs);
    lift(s->d, 1, s->p, limbs);
    ml_word words[ML_FIELD_WORDS + 1] = {0};
    ML_EACH (i, limbs) {
        ml_dword limb = (ml_dword)(ml_word)s->d[i] << i * RADIX % 64;
        words[i * RADIX / 64] |= (ml_word)limb;
        words[i * RADIX / 64 + 1] |= (ml_word)(limb >> 64);
    }
    memcpy(r, words, field->count * sizeof *r);
}

static ML_NOINLINE void find_steps(struct inversion inversions[], int count) {
    if (count == 1) take_steps(inversions, 1);
    if (count == 2) take_steps(inversions, 2);
}

ML_INLINE void invert(const struct ml_field *const fields[], ml_number numbers[], int count, int limbs) {
    /* The number of steps is the bound that Wuille, Maxwell and O'Connor computed for this variant. */
    const int bits = (int)fields[0]->bits;
    struct inversion inversions[ML_MOST_AT_ONCE];
    for (int n = 0; n < count; n++) begin(&inversions[n], fields[n], numbers[n], limbs);
    for (int left = ML_CEIL_DIV((45907 * bits + 26313) / 19929, RADIX); left > 0; left--) {
        find_steps(inversions, count);
        for (struct inversion *s = inversions; s < inversions + count; s++)
            apply(s->f, s->g, &s->steps, s->p, 0, 0, limbs);
        for (int n = 0; n < count; n++) {
            struct inversion *s = &inversions[n];
            const struct matrix m = s->steps;
            apply(s->d, s->e, &m, s->p, multiple_to_add(fields[n], m.u, s->d, m.v, s->e, limbs),
                  multiple_to_add(fields[n], m.q, s->d, m.r, s->e, limbs), limbs);
        }
    }
    for (int n = 0; n < count; n++) end(&inversions[n], fields[n], numbers[n], limbs);
}

void ml_field_invert(const struct ml_field *const fields[], ml_number numbers[], int count) {
    const unsigned limbs = ML_CEIL_DIV(fields[0]->bits + 2, RADIX);
    if (limbs == 4) invert(fields, numbers, count, 4);
    if (limbs == 5) invert(fields, numbers, count, 5);
    if (limbs == 7) invert(fields, numbers, count, 7);
    if (limbs == 9) invert(fields, numbers, count, 9);
}
