/* What can be asked of the engine. */
#ifndef ENGINE_CORE_REQUEST_H
#define ENGINE_CORE_REQUEST_H

#include <stddef.h>

enum ml_op {
    ML_OP_RSA_PRIVATE,
    ML_OP_RSA_PUBLIC,
    ML_OP_ECDSA_SIGN,
    ML_OP_ECDSA_VERIFY,
    ML_OP_ECDH,
    ML_OP_EC_KEYGEN,
    ML_OP_X25519,
    ML_OP_X25519_KEYGEN, /* counted as x25519 */
    ML_OP_DH,            /* an ML_OP_MODEXP that is routed and counted apart */
    ML_OP_MODEXP,
    ML_OP_MODMUL,
    ML_OPS
};

enum ml_status {
    ML_OK,
    ML_PENDING,   /* not run yet: seen only inside ml_run() */
    ML_DELEGATE,  /* the route is OpenSSL's own code: the caller takes it, and counts it */
    ML_BAD_INPUT, /* out of range, off the curve, and so on */
    ML_BAD_SIGNATURE,
    ML_FAULT, /* the result failed its check, and was wiped */
    ML_NO_MEMORY,
    ML_NO_RANDOMNESS
};

/* The first member of each operation's request, such as struct ml_rsa_request. */
struct ml_request {
    enum ml_op op;
    unsigned bits; /* of the modulus, or the curve: 192, 224, 256, 384, 521, or 253 for X25519 as in OpenSSL */
    enum ml_status status;
};

#endif
