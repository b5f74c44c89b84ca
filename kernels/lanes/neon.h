/* NEON on AArch64. plain.h says what each call does. */
#ifndef KERNELS_LANES_NEON_H
#define KERNELS_LANES_NEON_H

#include <arm_neon.h>

#define LANES 2
#define LANES_REGISTERS 32
#define LANES_HAVE_FMA 1
#include "kernels/lanes/types.h"

#define LANES_PIN(x) ML_PIN("+w", x)

typedef ivec lane_mask;

ML_INLINE ivec lanes_shift(ivec below, ivec here, int lanes) {
    return lanes == 1 ? (ivec)vextq_s64((int64x2_t)below, (int64x2_t)here, 1) : lanes == 0 ? here : below;
}

ML_INLINE ivec lanes_broadcast(const void *from, int group) {
    const uint8_t *bytes = from; /* which may alias limbs of any type */
    if (group == 2) return (ivec)vld1q_u8(bytes);
    return (ivec)vdupq_lane_s64(vreinterpret_s64_u8(vld1_u8(bytes)), 0);
}

ML_INLINE lane_mask lanes_equal(ivec a, ivec b) { return (ivec)vceqq_s64((int64x2_t)a, (int64x2_t)b); }

ML_INLINE ivec lanes_select(lane_mask mask, ivec yes, ivec no) {
    return (ivec)vbslq_s64((uint64x2_t)mask, (int64x2_t)yes, (int64x2_t)no);
}

ML_INLINE ivec lanes_or_where(ivec so_far, lane_mask mask, ivec x) { return lanes_select(mask, x, so_far); }

ML_INLINE ivec lanes_repeat(ivec x, int group, int index) {
    if (group == 2) return x;
    return (ivec)(index ? vdupq_laneq_s64((int64x2_t)x, 1) : vdupq_laneq_s64((int64x2_t)x, 0));
}

ML_INLINE ivec lanes_mul32(ivec a, ivec b) { return (ivec)vmull_s32(vmovn_s64((int64x2_t)a), vmovn_s64((int64x2_t)b)); }

ML_INLINE dvec lanes_fma(dvec a, dvec b, dvec c) {
    return (dvec)vfmaq_f64((float64x2_t)c, (float64x2_t)a, (float64x2_t)b);
}

#include "kernels/lanes/fma_split.h"

#endif
