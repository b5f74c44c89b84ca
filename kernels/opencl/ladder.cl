/* k * (x, y) by the Montgomery ladder, with y recovered and the result made affine.
 *
 * An input record is x, y, then k. An output record is x and y; both are zero if k * (x, y) or (k + 1) * (x, y) is
 * infinity. The workspace is the scratch space of store_number(). */

ML_INLINE void swap_if(residues *a, residues *b, per_row masks) {
    ML_EACH (i, HELD) {
        int difference = (a->at[i] ^ b->at[i]) & masks.at[i % ROWS];
        a->at[i] ^= difference;
        b->at[i] ^= difference;
    }
}

ML_INLINE void swap_points_if(const struct team *team, struct point *p, struct point *q, per_row bits) {
    per_row masks;
    ML_EACH (row, ROWS) masks.at[row] = mask_of(team, bits.at[row]);
    swap_if(&p->x.first, &q->x.first, masks);
    swap_if(&p->x.second, &q->x.second, masks);
    swap_if(&p->z.first, &q->z.first, masks);
    swap_if(&p->z.second, &q->z.second, masks);
}

ML_INLINE uint bit_at(const __global uint *words, int at) { return words[at / 32] >> at % 32 & 1; }

/* z^(p - 2). The host has laid out the chain, which is public: see enum ml_chain_step. */
ML_INLINE number invert(const struct team *team, const struct modulus *field, number z) {
    number power = z, run = z;
    for (const __global uchar *step = team->tables->chain; *step != ML_CHAIN_END; step++) {
        number factor = power;
        if (*step == ML_CHAIN_TIMES_BASE) factor = z;
        if (*step == ML_CHAIN_TIMES_RUN || *step == ML_CHAIN_LENGTHEN_RUN) factor = run;
        power = multiply(team, field, power, factor);
        if (*step == ML_CHAIN_LENGTHEN_RUN) run = power;
    }
    return power;
}

/* From P and Q = P + (x, y), the projective (X : Y : Z) of P, by the formula of Brier and Joye. Returns Y. */
ML_INLINE number recover_y(const struct team *team, const struct curve *curve, struct point *p, const struct point *q,
                           number x, number y) {
    const struct modulus *field = &curve->p;
    number xx = multiply(team, field, x, p->x), xz = multiply(team, field, x, p->z);
    product sum = product_of(scaled(2, multiply(team, field, curve->b, p->z)), p->z);
    number term = reduce(team, field, add_product(sum, plus(xx, -3, p->z), plus(xz, 1, p->x)));
    number gap = plus(xz, -1, p->x), gap_squared = multiply(team, field, gap, gap);
    number scale = multiply(team, field, multiply(team, field, scaled(2, y), q->z), p->z);
    p->x = multiply(team, field, p->x, scale);
    p->z = multiply(team, field, p->z, scale);
    return reduce(team, field, add_product(product_of(q->z, term), scaled(-1, q->x), gap_squared));
}

/* The plain number times M, which is how the formulas hold every coordinate. */
ML_INLINE number enter(const struct team *team, const struct modulus *field, number x) {
    return multiply(team, field, x, load_number(team, team->tables->range_squared, 0));
}

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void run(const __global struct tables *tables,
                                                                     const __global uint *input, __global uint *output,
                                                                     __global int *workspace, uint stride,
                                                                     uint scalar_bits, uint zero) {
    __local struct group group;
    struct team team;
    join_team(&team, tables, &group, zero);
    size_t operation = operation_of(&team, 0);
    const __global uint *record = input + operation * stride;

    struct curve curve;
    curve.p = modulus_of(&team, load_number(&team, tables->p, 0));
    /* The rows agree, and saying so frees registers. */
    ML_EACH (i, HELD) {
        curve.p.quotient_factor.at[i] = curve.p.quotient_factor.at[i - i % ROWS];
        curve.p.digits.at[i] = curve.p.digits.at[i - i % ROWS];
    }
    curve.b = load_number(&team, tables->b_times_range, 0);
    number x = enter(&team, &curve.p, load_number(&team, record, stride));
    curve.one = load_number(&team, tables->range, 0);
    struct point p = {curve.one, scaled(0, curve.one)}, q = {x, curve.one};

    per_row swapped = all_rows(0);
    ML_LOOP(step, (int)scalar_bits) {
        per_row change;
        ML_EACH (row, ROWS) {
            int bit = (int)bit_at(record + row * stride + 2 * WORDS, (int)scalar_bits - 1 - step);
            change.at[row] = swapped.at[row] ^ bit;
            swapped.at[row] = bit;
        }
        swap_points_if(&team, &p, &q, change);
        ladder_step(&team, &curve, &p, &q, x);
    }
    swap_points_if(&team, &p, &q, swapped);

    number y = enter(&team, &curve.p, load_number(&team, record + WORDS, stride));
    y = recover_y(&team, &curve, &p, &q, x, y);
    /* A plain inverse makes the coordinates plain. */
    number inverse = multiply(&team, &curve.p, invert(&team, &curve.p, p.z), number_one(&team));
    ML_LOOP(coordinate, 2) {
        store_number(&team, output + (2 * operation + coordinate) * WORDS, 2 * WORDS,
                     multiply(&team, &curve.p, p.x, inverse), tables->p, 0, workspace + operation * CHANNELS);
        p.x = y;
    }
    leave_team(&team);
}
