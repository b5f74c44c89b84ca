/* The curve y^2 = x^3 - 3x + b, and points that keep only x = X / Z. Infinity has Z = 0. */

struct curve {
    struct modulus p;
    number one, b;
};

struct point {
    number x, z;
};

/* a + factor * b and factor * a, channel by channel. The host's proof allows operands of up to four reduced numbers,
 * and sums of products that expand to 24 products of reduced numbers. */
ML_INLINE number plus(number a, int factor, number b) {
    ML_EACH (i, HELD) {
        a.first.at[i] += factor * b.first.at[i];
        a.second.at[i] += factor * b.second.at[i];
    }
    return a;
}

ML_INLINE number scaled(int factor, number a) { return plus(a, factor - 1, a); }
