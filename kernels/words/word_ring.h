/* A ring of one short modulus, in scalar words. So few limbs would leave a vector unit waiting on its own latency. */
#ifndef KERNELS_WORD_RING_H
#define KERNELS_WORD_RING_H

#include "kernels/ring.h"

/* False for a modulus of over 512 bits. */
bool ml_plan_word_ring(struct ml_ring *ring, unsigned bits);

#endif
