#include "bench/library/load.h"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/evp.h>
#include <openssl/rsa.h>
#include <stdlib.h>

#include "bench/support/race.h"
#include "engine_src/library/key.h"

const struct subject subjects[] = {{"RSA-2048 sign", "2048", TASK_SIGN, MONTLANE_RSA_PKCS1},
                                   {"RSA-2048 PSS sign", "2048", TASK_SIGN, MONTLANE_RSA_PSS},
                                   {"RSA-3072 sign", "3072", TASK_SIGN, MONTLANE_RSA_PKCS1},
                                   {"RSA-4096 sign", "4096", TASK_SIGN, MONTLANE_RSA_PKCS1},
                                   {"RSA-2048 verify", "2048", TASK_VERIFY, MONTLANE_RSA_PKCS1},
                                   {"RSA-2048 PSS verify", "2048", TASK_VERIFY, MONTLANE_RSA_PSS},
                                   {"P-256 sign", "P-256", TASK_SIGN, MONTLANE_ECDSA},
                                   {"P-256 verify", "P-256", TASK_VERIFY, MONTLANE_ECDSA},
                                   {"P-256 verify, new key", "P-256", TASK_VERIFY_NEW_KEY, MONTLANE_ECDSA},
                                   {"P-256 ECDH", "P-256", TASK_ECDH, 0},
                                   {"P-384 sign", "P-384", TASK_SIGN, MONTLANE_ECDSA},
                                   {"P-384 verify, new key", "P-384", TASK_VERIFY_NEW_KEY, MONTLANE_ECDSA},
                                   {"P-384 ECDH", "P-384", TASK_ECDH, 0},
                                   {"X25519", "X25519", TASK_ECDH, 0},
                                   {0}};

bool is_wanted(const struct subject *subject, int count, char *words[]) {
    for (int i = 0; i < count; i++)
        if (strstr(subject->name, words[i])) return true;
    return count == 0;
}

struct montlane_context *context_with(struct montlane_options options) {
    struct montlane_context *context = NULL;
    require(montlane_context_new(&options, &context) == MONTLANE_OK, "a context");
    return context;
}

static EVP_PKEY *generate(const char *key) {
    if (key[0] == 'X') return EVP_PKEY_Q_keygen(NULL, NULL, key);
    return key[0] == 'P' ? EVP_EC_gen(key) : EVP_RSA_gen(strtoul(key, NULL, 10));
}

/* A few real signatures serve every request. */
static void fill_verifies(struct load *load, size_t count) {
    const size_t signed_count = ML_MIN(count, 64);
    struct montlane_context *context = context_with((struct montlane_options){.threads = 1});
    require(montlane_sign(context, load->signs, signed_count) == signed_count, "signing");
    montlane_context_free(context);
    require((load->verifies = calloc(count, sizeof *load->verifies)) != NULL, "memory");
    for (size_t i = 0; i < count; i++) {
        const struct montlane_sign_request *from = &load->signs[i % signed_count];
        load->verifies[i] = (struct montlane_verify_request){
            from->key,       from->scheme,           from->hash, from->digest, from->digest_length,
            from->signature, from->signature_length, MONTLANE_OK};
        if (load->subject->task == TASK_VERIFY_NEW_KEY)
            require(montlane_key_new_public(load->pkey, &load->verifies[i].key) == MONTLANE_OK, "a key");
    }
}

struct load *load_new(const struct subject *subject, size_t count) {
    struct load *load = malloc(sizeof *load);
    require(load != NULL, "memory");
    *load = (struct load){.subject = subject,
                          .count = count,
                          .pkey = generate(subject->key),
                          .digest = "thirty-two bytes of some digest"};
    require(montlane_key_new_private(load->pkey, &load->key) == MONTLANE_OK, "a key");
    const size_t room = montlane_key_output_size(load->key);
    size_t peer_length = 0;
    load->outputs = malloc(count * room);
    if (subject->task == TASK_ECDH) {
        load->agreements = calloc(count, sizeof *load->agreements);
        EVP_PKEY_get_octet_string_param(load->pkey, OSSL_PKEY_PARAM_PUB_KEY, load->peer, sizeof load->peer,
                                        &peer_length);
    } else {
        load->signs = calloc(count, sizeof *load->signs);
    }
    require(load->outputs && (load->agreements || load->signs), "memory");
    memset(load->outputs, 0xff, count * room);
    for (size_t i = 0; i < count; i++) {
        uint8_t *out = load->outputs + i * room;
        if (load->signs)
            load->signs[i] = (struct montlane_sign_request){
                load->key, subject->scheme, MONTLANE_SHA256, load->digest, sizeof load->digest, out, room,
                0,         MONTLANE_OK};
        else
            load->agreements[i] =
                (struct montlane_ecdh_request){load->key, load->peer, peer_length, out, room, 0, MONTLANE_OK};
    }
    if (subject->task == TASK_VERIFY || subject->task == TASK_VERIFY_NEW_KEY) fill_verifies(load, count);
    return load;
}

void load_free(struct load *load) {
    for (size_t i = 0; load->subject->task == TASK_VERIFY_NEW_KEY && i < load->count; i++)
        montlane_key_free(load->verifies[i].key);
    EVP_PKEY_free(load->pkey);
    montlane_key_free(load->key);
    free(load->outputs);
    free(load->signs);
    free(load->verifies);
    free(load->agreements);
    free(load);
}

void call_library(void *argument) {
    const struct call *call = argument;
    const struct load *load = call->load;
    for (size_t i = 0; load->subject->task == TASK_VERIFY_NEW_KEY && i < call->count; i++)
        load->verifies[i].key->cache.uses = 0;
    const size_t served = load->verifies ? montlane_verify(call->context, load->verifies, call->count)
                          : load->signs  ? montlane_sign(call->context, load->signs, call->count)
                                         : montlane_ecdh(call->context, load->agreements, call->count);
    require(served == call->count, "every request");
}
