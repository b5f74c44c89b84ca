/* The k-ary multipartite multiplication of Giorgi, Imbert and Izard. The plan's k is ML_FINEST, or 2 to ML_MOST_K. */
#ifndef ENGINE_MULTIPARTITE_K_ARY_H
#define ENGINE_MULTIPARTITE_K_ARY_H

#include "engine_src/multipartite/schedule.h"
#include "engine_src/multipartite/team.h"

/* Version 1: the quotients are summed, and their product with the modulus is shared out. Two exchanges. */
extern const struct ml_method ml_k_ary_summed;
/* Version 2: each member reduces its own sum. One exchange, but only two members can do so without repeating work. */
extern const struct ml_method ml_k_ary_separate;

/* The last round of version 1. Both quotients have been exchanged, and the member's sum holds the columns `own` of
 * the product, from ml_schedule_apply(). */
bool ml_apply_quotients(struct ml_member *member, ml_limb *r, struct ml_span own);

#endif
