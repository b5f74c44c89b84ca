#include "engine_src/core/companion.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The folder of the object that holds the engine. */
static char *home;

/* Found at load, since the host may change directory later, and a relative path would then lead elsewhere. */
__attribute__((constructor)) static void find_home(void) {
    Dl_info info;
    struct link_map *object = NULL;
    if (!dladdr1(&home, &info, (void **)&object, RTLD_DL_LINKMAP)) return;
    home = realpath(*object->l_name ? object->l_name : "/proc/self/exe", NULL);
    if (home) *strrchr(home, '/') = '\0';
}

const void *ml_companion_symbol(const char *file, const char *symbol) {
    char *path = NULL;
    if (!home || asprintf(&path, "%s/%s", home, file) < 0) return NULL;
    void *companion = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    free(path);
    return companion ? dlsym(companion, symbol) : NULL;
}
