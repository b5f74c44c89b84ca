/* The self-test of a backend's rings. */
#ifndef ENGINE_POWER_RING_GATE_H
#define ENGINE_POWER_RING_GATE_H

#include "engine_src/power/power.h"

/* Whether the planned ring may serve. Each layout is tested at the first use of a length. */
bool ml_ring_gate_pass(const struct ml_backend *backend, struct ml_stats *stats, const struct ml_ring *plan);

#endif
