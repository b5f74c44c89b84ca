/* The library on one core, beside stock OpenSSL, the provider's ASYNC jobs and Intel's crypto_mb.
 * Usage: bench_library [-b BACKEND] [WORD...], for only the lines that contain one of the words. */
#include <openssl/async.h>
#include <openssl/rsa.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "bench/library/crypto_mb.h"
#include "bench/support/race.h"
#include "kernels/common.h"
#include "provider/cli/workload.h"

enum { JOBS = 16, BATCH = 64 };
enum { STOCK, ASYNC, SINGLE, SIXTEEN, FULL, CRYPTO_MB, CONTENDERS };

static struct workload stock, works[JOBS];
static ASYNC_WAIT_CTX *waits[JOBS];

static void call_stock(void *work) { workload_run(work); }

static int enter(void *argument) {
    for (int i = 0; i < BATCH / JOBS; i++) workload_run(&works[*(int *)argument]);
    return 1;
}

/* It polls its jobs, which is quicker than a server's waiting on their descriptors. */
static void call_jobs(void *unused) {
    (void)unused;
    ASYNC_JOB *jobs[JOBS] = {0};
    for (int round = 0, paused = 1; paused; round++) {
        paused = 0;
        for (int i = 0, result; i < JOBS; i++)
            if (!round || jobs[i])
                paused += ASYNC_start_job(&jobs[i], waits[i], &result, enter, &i, sizeof i) == ASYNC_PAUSE;
    }
}

static void start_work(struct workload *work, const struct load *load, OSSL_LIB_CTX *libctx) {
    workload_start(work, load->verifies ? VERIFY : load->signs ? SIGN : DERIVE, load->pkey, libctx, NULL);
    if (load->subject->scheme != MONTLANE_RSA_PSS) return;
    require(EVP_PKEY_CTX_set_rsa_padding(work->context, RSA_PKCS1_PSS_PADDING) > 0 &&
                EVP_PKEY_CTX_set_signature_md(work->context, EVP_sha256()) > 0 &&
                EVP_PKEY_CTX_set_rsa_pss_saltlen(work->context, RSA_PSS_SALTLEN_DIGEST) > 0,
            "PSS");
}

static void time_subject(const struct subject *subject, struct montlane_context *context, OSSL_LIB_CTX *provider) {
    static const size_t requests[CONTENDERS] = {1, BATCH, 1, JOBS, BATCH, CRYPTO_MB_LANES};
    struct load *load = load_new(subject, BATCH);
    struct call calls[] = {{load, context, 1}, {load, context, JOBS}, {load, context, BATCH}};
    call_library(&calls[2]);
    start_work(&stock, load, NULL);
    for (int i = 0; i < JOBS; i++) start_work(&works[i], load, provider);
    if (subject->scheme == MONTLANE_RSA_PSS && load->verifies) {
        struct workload signer;
        start_work(&signer, &(struct load){.subject = subject, .pkey = load->pkey, .signs = load->signs}, NULL);
        workload_run(&signer);
        for (int i = 0; i <= JOBS; i++)
            memcpy((i < JOBS ? &works[i] : &stock)->input, signer.output, signer.output_length);
        workload_end(&signer);
    }
    struct contender all[CONTENDERS] = {
        [STOCK] = {.call = call_stock, .argument = &stock}, [ASYNC] = {.call = call_jobs}};
    for (int i = SINGLE; i <= FULL; i++)
        all[i] = (struct contender){.call = call_library, .argument = &calls[i - SINGLE]};
#ifdef HAVE_CRYPTO_MB
    if (!strcmp(montlane_context_backend(context), "ifma"))
        all[CRYPTO_MB] = (struct contender){.call = crypto_mb_call, .argument = crypto_mb_start(load)};
#endif
    race_on_one_thread(all, all[CRYPTO_MB].argument ? CONTENDERS : CRYPTO_MB, 0.5);

    double each[CONTENDERS];
    printf("%-22s", subject->name);
    for (int i = 0; i < CONTENDERS; i++) {
        each[i] = all[i].best / (double)requests[i];
        /* The provider's one key earns a table. */
        if (i == ASYNC && subject->task == TASK_VERIFY_NEW_KEY) each[i] = 0;
        each[i] > 0 ? printf(" %9.2f", each[i]) : printf(" %9s", "-");
    }
    static const int rivals[] = {STOCK, ASYNC, CRYPTO_MB};
    for (size_t i = 0; i < ML_COUNT(rivals); i++)
        each[rivals[i]] > 0 ? printf(" %8.2fx", each[rivals[i]] / each[FULL]) : printf(" %9s", "-");
    printf("\n");
    workload_end(&stock);
    for (int i = 0; i < JOBS; i++) workload_end(&works[i]);
    load_free(load);
}

/* The build's configuration, with the backend named in it. */
static OSSL_LIB_CTX *provider_on(const char *backend) {
    char path[] = "/tmp/montlane-bench-XXXXXX";
    const int file = mkstemp(path);
    OSSL_LIB_CTX *libctx = OSSL_LIB_CTX_new();
    require(dprintf(file, ".include \"" BUILD_DIR "/openssl.cnf\"\n[montlane_sect]\nbackend = %s\n", backend) > 0 &&
                close(file) == 0 && OSSL_LIB_CTX_load_config(libctx, path) && unlink(path) == 0,
            "loading the provider");
    return libctx;
}

int main(int argc, char *argv[]) {
    const char *backend = NULL;
    for (int option; (option = getopt(argc, argv, "b:")) != -1; backend = optarg)
        require(option == 'b', "usage: bench_library [-b BACKEND] [WORD...]");
    struct montlane_context *context = context_with((struct montlane_options){.threads = 1, .backend = backend});
    OSSL_LIB_CTX *provider = provider_on(montlane_context_backend(context));
    for (int i = 0; i < JOBS; i++) waits[i] = ASYNC_WAIT_CTX_new();
    printf("%s, %s: the best time for a request in us, then the gain of a batch of %d\n",
           OpenSSL_version(OPENSSL_VERSION), montlane_context_backend(context), BATCH);
    printf("%-22s     stock   16 jobs   batch 1  batch 16  batch 64 crypto_mb  on stock   on jobs     on mb\n", "");
    for (const struct subject *subject = subjects; subject->name; subject++)
        if (is_wanted(subject, argc - optind, argv + optind)) time_subject(subject, context, provider);
    montlane_context_free(context);
    return 0;
}
