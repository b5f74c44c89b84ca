/* The curves' constants, and the checks of numbers and points against them. */
#ifndef ENGINE_EC_CURVE_H
#define ENGINE_EC_CURVE_H

#include "kernels/curve.h"

/* y^2 = x^3 + a x + b. Numbers are plain words. Curve25519 is given by its short Weierstrass model. */
struct ml_curve {
    enum ml_curve_id id;
    unsigned bytes;
    struct ml_field field, order;
    ml_number a, b, generator_x, generator_y;
    ml_number x_offset;         /* Curve25519's own coordinate is x less this; zero for the others */
    ml_number known_x, known_y; /* the self-test's multiple of the generator */
};

/* The curve that a request's `bits` names, or NULL. */
const struct ml_curve *ml_curve_of(unsigned bits);

/* Reads a big-endian scalar, and says whether it lies in [1, n). Only that answer is public. */
bool ml_curve_read_scalar(const struct ml_curve *curve, ml_word *scalar, const uint8_t *bytes);

/* Reads a public point, and says whether it is on the curve, with coordinates below p. */
bool ml_curve_read_point(const struct ml_curve *curve, ml_word *x, ml_word *y, const uint8_t *x_bytes,
                         const uint8_t *y_bytes);

/* The mask of that same condition. */
ml_word ml_curve_holds(const struct ml_curve *curve, const ml_word *x, const ml_word *y);

/* e = the digest's leftmost bits, as many as the order has, modulo the order. */
void ml_curve_read_digest(const struct ml_curve *curve, ml_word *e, const uint8_t *digest, size_t length);

/* x = x modulo the order, for x below twice that. */
void ml_curve_reduce_once(const struct ml_curve *curve, ml_word *x);

#endif
