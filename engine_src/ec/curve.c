#include "engine_src/ec/curve.h"

bool ml_curve_read_scalar(const struct ml_curve *curve, ml_word *scalar, const uint8_t *bytes) {
    const struct ml_field *order = &curve->order;
    ml_words_from_bytes(scalar, order->count, bytes, curve->bytes);
    ml_word valid = ml_words_below(scalar, order->words, order->count) & ~ml_words_zero(scalar, order->count);
    ml_declassify(&valid, sizeof valid, "a scalar out of range is refused");
    return valid;
}

ml_word ml_curve_holds(const struct ml_curve *curve, const ml_word *x, const ml_word *y) {
    const struct ml_field *field = &curve->field;
    ml_number raised_x, raised_y, left, right;
    ml_field_raise(field, raised_x, x);
    ml_field_raise(field, raised_y, y);
    ml_field_mul(field, right, x, raised_x);
    ml_field_mul(field, left, y, raised_y);
    ml_field_add(field, right, right, curve->a);
    ml_field_mul(field, right, right, raised_x);
    ml_field_add(field, right, right, curve->b);
    return ml_words_below(x, field->words, field->count) & ml_words_below(y, field->words, field->count) &
           ml_words_equal(left, right, field->count);
}

bool ml_curve_read_point(const struct ml_curve *curve, ml_word *x, ml_word *y, const uint8_t *x_bytes,
                         const uint8_t *y_bytes) {
    ml_words_from_bytes(x, curve->field.count, x_bytes, curve->bytes);
    ml_words_from_bytes(y, curve->field.count, y_bytes, curve->bytes);
    return ml_curve_holds(curve, x, y);
}

void ml_curve_reduce_once(const struct ml_curve *curve, ml_word *x) {
    ml_field_sub(&curve->order, x, x, curve->order.words);
}

void ml_curve_read_digest(const struct ml_curve *curve, ml_word *e, const uint8_t *digest, size_t length) {
    const unsigned count = curve->order.count;
    length = ML_MIN(length, curve->bytes);
    ml_words_from_bytes(e, count, digest, length);
    if (8 * length > curve->order.bits) {
        unsigned extra = 8 * (unsigned)length - curve->order.bits;
        for (unsigned i = 0; i < count; i++) e[i] = e[i] >> extra | (i + 1 < count ? e[i + 1] << (64 - extra) : 0);
    }
    ml_curve_reduce_once(curve, e);
}
