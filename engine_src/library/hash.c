#include "engine_src/library/hash.h"

#include <openssl/asn1.h>
#include <openssl/evp.h>
#include <openssl/objects.h>
#include <string.h>

static const struct {
    int nid;
    size_t bytes;
} hashes[ML_HASHES] = {
    [MONTLANE_SHA1] = {NID_sha1, 20},
    [MONTLANE_SHA224] = {NID_sha224, 28},
    [MONTLANE_SHA256] = {NID_sha256, 32},
    [MONTLANE_SHA384] = {NID_sha384, 48},
    [MONTLANE_SHA512] = {NID_sha512, 64},
    [MONTLANE_SHA512_224] = {NID_sha512_224, 28},
    [MONTLANE_SHA512_256] = {NID_sha512_256, 32},
    [MONTLANE_SHA3_224] = {NID_sha3_224, 28},
    [MONTLANE_SHA3_256] = {NID_sha3_256, 32},
    [MONTLANE_SHA3_384] = {NID_sha3_384, 48},
    [MONTLANE_SHA3_512] = {NID_sha3_512, 64},
};

size_t ml_hash_bytes(enum montlane_hash hash) { return (size_t)hash < ML_HASHES ? hashes[hash].bytes : 0; }

const char *ml_hash_name(enum montlane_hash hash) { return OBJ_nid2sn(hashes[hash].nid); }

enum montlane_hash ml_hash_named(const char *name) {
    const EVP_MD *digest = EVP_get_digestbyname(name);
    for (enum montlane_hash hash = MONTLANE_SHA1; digest && ml_hash_bytes(hash); hash++)
        if (EVP_MD_get_type(digest) == hashes[hash].nid) return hash;
    return 0;
}

/* Writes a DER value of under 128 bytes, and returns its end. */
static uint8_t *put(uint8_t *out, int tag, const uint8_t *content, size_t length) {
    out[0] = (uint8_t)tag;
    out[1] = (uint8_t)length;
    if (content) memcpy(out + 2, content, length);
    return out + 2 + (content ? length : 0);
}

size_t ml_digest_info(uint8_t out[ML_DIGEST_INFO_MOST_BYTES], enum montlane_hash hash, const uint8_t *digest) {
    enum { SEQUENCE = V_ASN1_CONSTRUCTED | V_ASN1_SEQUENCE };
    const ASN1_OBJECT *oid = OBJ_nid2obj(hashes[hash].nid); /* built in, so found with no lock */
    const size_t algorithm_bytes = 2 + OBJ_length(oid) + 2;
    uint8_t *end = put(out, SEQUENCE, NULL, 2 + algorithm_bytes + 2 + hashes[hash].bytes);
    end = put(end, SEQUENCE, NULL, algorithm_bytes);
    end = put(end, V_ASN1_OBJECT, OBJ_get0_data(oid), OBJ_length(oid));
    end = put(end, V_ASN1_NULL, NULL, 0);
    return (size_t)(put(end, V_ASN1_OCTET_STRING, digest, hashes[hash].bytes) - out);
}
