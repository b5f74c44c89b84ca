/* Copies of an RSA key's numbers. An export would leave them unwiped in freed memory, and take them off the secure
 * heap. */
#ifndef PROVIDER_RSA_COPY_H
#define PROVIDER_RSA_COPY_H

#include <openssl/rsa.h>
#include <stdbool.h>

/* Fills an empty key. After a failure it may hold some of the numbers. */
bool ml_rsa_copy_numbers(RSA *to, const RSA *from, bool with_private);

#endif
