/* The default provider's algorithms, republished under our name with the families' overrides. */
#ifndef PROVIDER_MIRROR_H
#define PROVIDER_MIRROR_H

#include "provider/family.h"

/* Builds the tables, once for the process, and has each family check them. */
bool ml_mirror_prepare(struct ml_provider *provider);
void ml_mirror_release(struct ml_provider *provider);

/* Our algorithms for one operation, or NULL. */
const OSSL_ALGORITHM *ml_mirror_algorithms(int operation);

/* libssl 3.0 takes a group only from the provider whose key manager it would fetch, so we repeat the stock ones.
 * Returns 0 if the callback fails. */
int ml_mirror_list_tls_groups(const struct ml_provider *provider, OSSL_CALLBACK *callback, void *argument);

#endif
