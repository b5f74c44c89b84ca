/* What the provider adds to a process's start, and to each RSA-2048 key's memory. */
#include <malloc.h>
#include <openssl/evp.h>
#include <openssl/x509.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "bench/support/race.h"
#include "kernels/common.h"

#define CONFIG BUILD_DIR "/openssl.cnf"

/* What the launched process does: read the configuration, and perhaps find a signature algorithm. */
static int be_launched(const char *task) {
    if (strcmp(task, "fetch") == 0)
        return EVP_SIGNATURE_fetch(NULL, "RSA", NULL) && EVP_KEYMGMT_fetch(NULL, "RSA", NULL) ? 0 : 1;
    return OPENSSL_init_crypto(OPENSSL_INIT_LOAD_CONFIG, NULL) ? 0 : 1;
}

/* Returns its CPU time in microseconds, which a busy machine stretches far less than the time it waits. */
static double launch(char *task, char *variable) {
    char *command[] = {"/proc/self/exe", task, NULL}, *environment[] = {variable, NULL};
    pid_t child = 0;
    int status = -1;
    struct rusage used = {0};
    require(posix_spawn(&child, command[0], NULL, NULL, command, environment) == 0 &&
                wait4(child, &status, 0, &used) == child && status == 0,
            "launching");
    return 1e6 * (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
           (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec);
}

static void time_start(const char *label, char *task) {
    enum { TURNS = 200 };
    double stock = 0, montlane = 0;
    for (int turn = 0; turn < TURNS; turn++) {
        stock += launch(task, NULL) / TURNS;
        montlane += launch(task, "OPENSSL_CONF=" CONFIG) / TURNS;
    }
    printf("%-44s %9.0f %9.0f %+9.0f\n", label, stock, montlane, montlane - stock);
}

enum { KEYS = 64, LOADED = 0, SIGNED };

static void sign_with(OSSL_LIB_CTX *libctx, EVP_PKEY *key) {
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_pkey(libctx, key, NULL);
    unsigned char digest[32] = {0}, signature[256];
    size_t length = sizeof signature;
    require(EVP_PKEY_sign_init(ctx) == 1 && EVP_PKEY_sign(ctx, signature, &length, digest, sizeof digest) == 1,
            "signing");
    EVP_PKEY_CTX_free(ctx);
}

/* The first key is left out, with all that OpenSSL sets up on first use. */
static void weigh_keys(const char *config, const unsigned char *der, long length, double bytes[2]) {
    OSSL_LIB_CTX *libctx = OSSL_LIB_CTX_new();
    require(!config || OSSL_LIB_CTX_load_config(libctx, config), "loading openssl.cnf");
    EVP_PKEY *keys[1 + KEYS];
    size_t before = 0;
    for (size_t i = 0; i <= KEYS; i++) {
        const unsigned char *cursor = der;
        keys[i] = d2i_PrivateKey_ex(EVP_PKEY_RSA, NULL, &cursor, length, libctx, NULL);
        if (i > 0) continue;
        sign_with(libctx, keys[0]);
        before = mallinfo2().uordblks;
    }
    bytes[LOADED] = (double)(mallinfo2().uordblks - before) / KEYS;
    for (size_t i = 1; i <= KEYS; i++) sign_with(libctx, keys[i]);
    bytes[SIGNED] = (double)(mallinfo2().uordblks - before) / KEYS;
    for (size_t i = 0; i <= KEYS; i++) EVP_PKEY_free(keys[i]);
    OSSL_LIB_CTX_free(libctx);
}

int main(int count, char *arguments[]) {
    if (count > 1) return be_launched(arguments[1]);
    printf("%-44s %9s %9s %9s\n", OpenSSL_version(OPENSSL_VERSION), "stock", "Montlane", "added");
    time_start("start, CPU us", "start");
    time_start("start and fetch RSA, CPU us", "fetch");

    EVP_PKEY *key = EVP_PKEY_Q_keygen(NULL, NULL, "RSA", (size_t)2048);
    unsigned char *der = NULL;
    long length = i2d_PrivateKey(key, &der);
    double stock[2], montlane[2];
    weigh_keys(NULL, der, length, stock);
    weigh_keys(CONFIG, der, length, montlane);
    const char *const labels[] = {"a loaded key, bytes", "a key that has signed, bytes"};
    for (int i = LOADED; i <= SIGNED; i++)
        printf("%-44s %9.0f %9.0f %+9.0f\n", labels[i], stock[i], montlane[i], montlane[i] - stock[i]);
    OPENSSL_free(der);
    EVP_PKEY_free(key);
    return 0;
}
