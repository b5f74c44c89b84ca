#include "engine_src/gpu/bases.h"

#include "kernels/words/words.h"

/* The residue of least magnitude. */
static int32_t centred(int64_t x, int32_t prime) {
    int64_t rest = (x % prime + prime) % prime;
    return (int32_t)(rest > prime / 2 ? rest - prime : rest);
}

static int32_t times(int64_t a, int64_t b, int32_t prime) { return centred(a * b, prime); }

static int32_t power(int64_t base, unsigned exponent, int32_t prime) {
    int32_t result = 1, square = centred(base, prime);
    for (; exponent; exponent /= 2, square = times(square, square, prime))
        if (exponent & 1) result = times(result, square, prime);
    return result;
}

static int32_t over(int64_t a, int64_t b, int32_t prime) { return times(a, power(b, prime - 2, prime), prime); }

static int32_t power_of_r(unsigned exponent, int32_t prime) { return power(2, 32 * exponent, prime); }

static bool is_prime(int32_t odd) {
    for (int32_t divisor = 3; divisor * divisor <= odd; divisor += 2)
        if (odd % divisor == 0) return false;
    return true;
}

static struct ml_rns_prime prime_below(int32_t odd) {
    do odd -= 2;
    while (!is_prime(odd));
    /* Newton's iteration doubles the correct bits, from 3. */
    uint32_t inverse = (uint32_t)odd;
    for (int i = 0; i < 4; i++) inverse *= 2 - (uint32_t)odd * inverse;
    return (struct ml_rns_prime){odd, (int32_t)(0 - inverse)};
}

/* The products of each base's primes, leaving out one that is `prime` itself. */
struct products {
    int32_t first, second;
};

static struct products products_modulo(const struct ml_gpu_bases *bases, unsigned count, int32_t prime) {
    struct products products = {1, 1};
    for (unsigned i = 0; i < count; i++) {
        const struct ml_rns_channel *channel = &bases->channels[i];
        if (channel->first.value != prime) products.first = times(products.first, channel->first.value, prime);
        if (channel->second.value != prime) products.second = times(products.second, channel->second.value, prime);
    }
    return products;
}

static void fill_first(struct ml_gpu_bases *bases, const struct ml_gpu_shape *shape, unsigned i) {
    struct ml_rns_channel *channel = &bases->channels[i];
    const int32_t prime = channel->first.value;
    const struct products products = products_modulo(bases, shape->channels, prime);
    channel->cofactor_inverse = over(-1, products.first, prime);
    channel->enter_first = power_of_r(ml_gpu_words(shape) + 2, prime);
    const int32_t whole = times(products.second, power_of_r(2, prime), prime);
    for (unsigned j = 0; j < shape->channels; j++)
        bases->to_first[i][j] = over(whole, bases->channels[j].second.value, prime);
    bases->to_first[i][shape->channels] = -whole;
}

static void fill_second(struct ml_gpu_bases *bases, const struct ml_gpu_shape *shape, unsigned j) {
    struct ml_rns_channel *channel = &bases->channels[j];
    const int32_t prime = channel->second.value, r_squared = power_of_r(2, prime);
    const struct products products = products_modulo(bases, shape->channels, prime);
    channel->rescale = over(times(r_squared, products.second, prime), products.first, prime);
    channel->enter_second = over(power_of_r(ml_gpu_words(shape) + 1, prime), products.second, prime);
    /* The cofactor M / m_i, already divided by M. */
    for (unsigned i = 0; i < shape->channels; i++)
        bases->to_second[j][i] = over(r_squared, bases->channels[i].first.value, prime);
}

void ml_gpu_generate_bases(struct ml_gpu_bases *bases, const struct ml_gpu_shape *shape) {
    memset(bases, 0, sizeof *bases);
    /* The largest primes go to the second base, whose overflow estimate takes them for a power of two. */
    struct ml_rns_prime prime = {(1 << shape->channel_bits) + 1, 0};
    for (unsigned j = 0; j < shape->channels; j++) bases->channels[j].second = prime = prime_below(prime.value);
    for (unsigned i = 0; i < shape->channels; i++) bases->channels[i].first = prime = prime_below(prime.value);

    bases->range[0] = 1;
    for (unsigned i = 0; i < shape->channels; i++) {
        fill_first(bases, shape, i);
        fill_second(bases, shape, i);
        ml_words_add_product(bases->range, bases->range, ML_GPU_RANGE_WORDS, bases->channels[i].first.value - 1);
    }
}

void ml_gpu_entry_bytes(int8_t bytes[4][4], int32_t entry, struct ml_rns_prime prime) {
    const int64_t inverse_of_r = (1 + (int64_t)prime.negative_inverse * prime.value) / ((int64_t)1 << 32);
    entry = times(entry, inverse_of_r, prime.value);
    for (int b = 0; b < 4; b++, entry = times(entry, 256, prime.value)) {
        int32_t rest = entry;
        for (int i = 0; i < 4; i++) {
            bytes[b][i] = (int8_t)rest;
            rest = (rest - bytes[b][i]) / 256;
        }
    }
}
