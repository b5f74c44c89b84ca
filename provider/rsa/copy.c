#include "provider/rsa/copy.h"

enum { MOST_EXTRA_PRIMES = 8, MOST_NUMBERS = 3 * MOST_EXTRA_PRIMES };

/* Each takes the numbers if it succeeds. */
typedef int setter(RSA *rsa, BIGNUM *numbers[], int count);

static int set_key(RSA *rsa, BIGNUM *numbers[], int count) {
    return RSA_set0_key(rsa, numbers[0], numbers[1], count > 2 ? numbers[2] : NULL);
}

static int set_factors(RSA *rsa, BIGNUM *numbers[], int count) {
    return count && RSA_set0_factors(rsa, numbers[0], numbers[1]);
}

static int set_crt_values(RSA *rsa, BIGNUM *numbers[], int count) {
    return count && RSA_set0_crt_params(rsa, numbers[0], numbers[1], numbers[2]);
}

static int set_extra_primes(RSA *rsa, BIGNUM *numbers[], int count) {
    int primes = count / 3;
    return RSA_set0_multi_prime_params(rsa, numbers, numbers + primes, numbers + count - primes, primes);
}

/* A group whose first number is absent is left out. */
static bool copy_group(RSA *to, setter *set, const BIGNUM *const numbers[], int count) {
    if (count == 0 || !numbers[0]) return true;
    BIGNUM *copies[MOST_NUMBERS] = {NULL};
    int copied = 0;
    while (copied < count && (copies[copied] = BN_dup(numbers[copied]))) copied++;
    if (copied == count && set(to, copies, count)) return true;
    for (int i = 0; i < copied; i++) BN_clear_free(copies[i]);
    return false;
}

bool ml_rsa_copy_numbers(RSA *to, const RSA *from, bool with_private) {
    const BIGNUM *key[] = {RSA_get0_n(from), RSA_get0_e(from), RSA_get0_d(from)};
    if (!copy_group(to, set_key, key, with_private && key[2] ? 3 : 2)) return false;
    if (!with_private) return true;

    const BIGNUM *factors[] = {RSA_get0_p(from), RSA_get0_q(from)};
    const BIGNUM *crt_values[] = {RSA_get0_dmp1(from), RSA_get0_dmq1(from), RSA_get0_iqmp(from)}, *extra[MOST_NUMBERS];
    int primes = RSA_get_multi_prime_extra_count(from);
    if (primes > MOST_EXTRA_PRIMES) return false;
    RSA_get0_multi_prime_factors(from, extra);
    RSA_get0_multi_prime_crt_params(from, extra + primes, extra + primes + primes);
    return copy_group(to, set_factors, factors, 2) && copy_group(to, set_crt_values, crt_values, 3) &&
           copy_group(to, set_extra_primes, extra, 3 * primes);
}
