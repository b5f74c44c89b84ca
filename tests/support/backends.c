#include "tests/support/backends.h"

#include <stdio.h>
#include <stdlib.h>

static bool is_wanted(const struct ml_backend *backend) {
    const char *wanted = getenv("MONTLANE_TEST_BACKENDS");
    char list[256], name[32];
    if (!wanted) return true;
    snprintf(list, sizeof list, ",%s,", wanted);
    snprintf(name, sizeof name, ",%s,", ml_backend_name(backend->id));
    return strstr(list, name) != NULL;
}

const struct ml_backend *const *test_backends(void) {
    static const struct ml_backend *const twins[ML_BACKENDS] = {
        [ML_BACKEND_PORTABLE] = NULL,
#ifdef ML_HAVE_AVX2_TWIN
        [ML_BACKEND_AVX2_TWIN] = &ml_backend_avx2_twin,
#endif
#ifdef ML_HAVE_IFMA_TWIN
        [ML_BACKEND_IFMA_TWIN] = &ml_backend_ifma_twin,
#endif
#ifdef ML_HAVE_MUL32_TWIN
        [ML_BACKEND_MUL32_TWIN] = &ml_backend_mul32_twin,
#endif
    };
    static const struct ml_backend *list[ML_BACKENDS + 1];
    if (list[0]) return list;
    size_t count = 0;
    for (enum ml_backend_id id = 0; id < ML_BACKENDS; id++) {
        const struct ml_backend *backend = twins[id] ? twins[id] : ml_backend_supported(id);
        if (backend && is_wanted(backend)) list[count++] = backend;
    }
    if (count) return list;
    fputs("MONTLANE_TEST_BACKENDS names no backend that runs here\n", stderr);
    exit(1);
}
