/* EMSA-PSS of RFC 8017, section 9.1, on blocks as long as the modulus. Nothing in a block is secret.
 * OpenSSL's own takes locks and shared reference counts for each block, which threads would queue for. */
#ifndef ENGINE_LIBRARY_PSS_H
#define ENGINE_LIBRARY_PSS_H

#include "engine_src/library/worker.h"

/* Whether a modulus of `bits` bits has room for the hash and a salt of this length. */
bool ml_pss_fits(unsigned bits, enum montlane_hash hash, size_t salt_length);

/* The salt is as long as the digest, and must fit. */
enum montlane_status ml_pss_encode(struct ml_worker *worker, uint8_t *block, unsigned bits, enum montlane_hash hash,
                                   const uint8_t *digest);

/* Checks a block, in which an empty salt must fit, and gives the length of its salt. */
enum montlane_status ml_pss_check(struct ml_worker *worker, const uint8_t *block, unsigned bits,
                                  enum montlane_hash hash, const uint8_t *digest, size_t *salt_length);

#endif
