/* Montgomery multiplication in the residue number system: a sum of products, divided by M modulo N.
 * The first extension is Bajard's, which leaves a small multiple of N in the result; the second is exact. */

/* A team's moduli, one a row. */
struct modulus {
    residues quotient_factor; /* -1 / (N M / m_i), in the first base */
    residues digits;          /* N, in the second */
};

/* A sum of products before any reduction. */
typedef struct {
    long first[HELD], second[HELD];
} product;

ML_INLINE product add_product(product sum, number a, number b) {
    ML_EACH (i, HELD) {
        sum.first[i] = wide_mad(a.first.at[i], b.first.at[i], sum.first[i]);
        sum.second[i] = wide_mad(a.second.at[i], b.second.at[i], sum.second[i]);
    }
    return sum;
}

ML_INLINE product product_of(number a, number b) {
    product x;
    ML_EACH (i, HELD) {
        x.first[i] = wide_mul(a.first.at[i], b.first.at[i]);
        x.second[i] = wide_mul(a.second.at[i], b.second.at[i]);
    }
    return x;
}

/* The digits in the first base of a Q that makes x + Q N a multiple of M. */
ML_INLINE residues quotient_digits(const struct team *team, const struct modulus *modulus, const product *x) {
    residues digits;
    ML_EACH (i, HELD) {
        struct ml_rns_prime prime = channel_of(team, i).first;
        digits.at[i] = channel_multiply(channel_reduce(x->first[i], prime), modulus->quotient_factor.at[i], prime);
    }
    return digits;
}

/* The digits in the second base of (x + Q N) / M. */
ML_INLINE residues result_digits(const struct team *team, const struct modulus *modulus, const product *x,
                                 residues quotient) {
    residues digits;
    ML_EACH (i, HELD) digits.at[i] = channel_reduce(x->second[i], channel_of(team, i).second);
    residues extended = extend(team, false, quotient, all_rows(0));
    ML_EACH (i, HELD) {
        struct ml_rns_channel channel = channel_of(team, i);
        long sum = wide_mad(extended.at[i], modulus->digits.at[i], wide_mul(digits.at[i], channel.rescale));
        digits.at[i] = channel_reduce(sum, channel.second);
    }
    return digits;
}

/* The number that has these digits. */
ML_INLINE number from_digits(const struct team *team, residues digits) {
    per_row shares = all_rows(0);
    ML_EACH (i, HELD) shares.at[i % ROWS] += overflow_share(digits.at[i]);
    number x = {extend(team, true, digits, shares), digits};
    return x;
}

/* x / M modulo N, below 2^SLACK_BITS N in magnitude. */
ML_INLINE number reduce(const struct team *team, const struct modulus *modulus, product x) {
    return from_digits(team, result_digits(team, modulus, &x, quotient_digits(team, modulus, &x)));
}

ML_INLINE number multiply(const struct team *team, const struct modulus *modulus, number a, number b) {
    return reduce(team, modulus, product_of(a, b));
}

/* 1 / x in one channel, as x^(prime - 2), with x and the result times R. Zero gives zero. */
ML_INLINE int channel_invert(int x, struct ml_rns_prime prime) {
    int power = x;
    ML_LOOP(step, CHANNEL_BITS - 1) {
        power = channel_multiply(power, power, prime);
        int more = channel_multiply(power, x, prime);
        power = (prime.value - 2) >> (CHANNEL_BITS - 2 - step) & 1 ? more : power;
    }
    return power;
}

/* A quotient factor is zero where N shares the channel's prime. Such an N cannot be served. */
ML_INLINE struct modulus modulus_of(const struct team *team, number n) {
    struct modulus modulus;
    modulus.digits = n.second;
    ML_EACH (i, HELD) {
        struct ml_rns_channel channel = channel_of(team, i);
        int inverse = channel_invert(n.first.at[i], channel.first);
        modulus.quotient_factor.at[i] = channel_multiply(inverse, channel.cofactor_inverse, channel.first);
    }
    return modulus;
}
