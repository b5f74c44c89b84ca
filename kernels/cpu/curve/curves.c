/* One backend's curves. */
#include "kernels/curve.h"

const struct ml_curve_kernels ML_SYMBOL(curves) = {{
    [ML_P192] = &ML_SYMBOL(p192),
    [ML_P224] = &ML_SYMBOL(p224),
    [ML_P256] = &ML_SYMBOL(p256),
    [ML_P384] = &ML_SYMBOL(p384),
    [ML_P521] = &ML_SYMBOL(p521),
    [ML_CURVE25519] = &ML_SYMBOL(curve25519),
}};
