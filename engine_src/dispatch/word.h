/* Words that users type. */
#ifndef ENGINE_DISPATCH_WORD_H
#define ENGINE_DISPATCH_WORD_H

#include <stdbool.h>

static inline int ml_lower_case(char letter) { return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter; }

/* Whether they differ only in case. strcasecmp() follows the host's locale, and in Turkish I is not i. */
static inline bool ml_same_word(const char *a, const char *b) {
    while (*a && ml_lower_case(*a) == ml_lower_case(*b)) a++, b++;
    return *a == *b;
}

#endif
