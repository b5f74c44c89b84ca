/* Misuses the kernels on purpose, to show that a sanitizer build of them can fail.
 * Usage: misuse overflow|shift|race. It returns 0 unless a sanitizer stops it. */
#include <pthread.h>
#include <stdlib.h>

#include "kernels/words/limbs.h"

static void *add_to(void *words) {
    ml_words_add(words, words, words, 2);
    return NULL;
}

int main(int argc, char **argv) {
    ml_word *words = calloc(2, sizeof *words);
    pthread_t thread;
    const char *misuse = argc == 2 && words ? argv[1] : "";
    if (strcmp(misuse, "overflow") == 0) ml_words_add(words, words, words, 3);
    if (strcmp(misuse, "shift") == 0)
        ml_limbs_from_words(&(struct ml_limb_format){1, 1, 64}, &(ml_integer_limb){0}, words, 2);
    if (strcmp(misuse, "race") == 0 && pthread_create(&thread, NULL, add_to, words) == 0) {
        add_to(words);
        pthread_join(thread, NULL);
    }
    free(words);
    return 0;
}
