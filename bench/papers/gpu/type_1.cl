/* Stands in for ladder_step.cl: the type I ladder reduces only the four coordinates, in bases that hold a product of
 * five numbers. The benchmark defines `fifth_power_scale`, which is R^4 / s_j^3 for each channel. */

ML_INLINE number times(const struct team *team, number a, number b) {
    ML_EACH (i, HELD) {
        a.first.at[i] = channel_multiply(a.first.at[i], b.first.at[i], channel_of(team, i).first);
        a.second.at[i] = channel_multiply(a.second.at[i], b.second.at[i], channel_of(team, i).second);
    }
    return a;
}

/* Gives a fifth factor the scale that makes a product of five look like a product of two. */
ML_INLINE number as_fifth(const struct team *team, number a) {
    ML_EACH (i, HELD) {
        int scale = fifth_power_scale[channel_index(team, i)];
        a.second.at[i] = channel_multiply(a.second.at[i], scale, channel_of(team, i).second);
    }
    return a;
}

ML_INLINE void ladder_step(const struct team *team, const struct curve *curve, struct point *p, struct point *q,
                           number x) {
    number one = as_fifth(team, curve->one), b = as_fifth(team, curve->b);
    number u = times(team, p->x, q->z), v = times(team, q->x, p->z), d = times(team, p->z, q->z);
    number gap_squared = times(team, plus(u, -1, v), plus(u, -1, v));
    number sum = times(team, plus(u, 1, v), plus(times(team, p->x, q->x), -3, d));
    product new_x = add_product(product_of(scaled(2, sum), one), scaled(4, times(team, d, d)), b);
    q->x = reduce(team, &curve->p, add_product(new_x, scaled(-1, gap_squared), as_fifth(team, x)));
    q->z = multiply(team, &curve->p, gap_squared, one);

    number xx = times(team, p->x, p->x), xz = times(team, p->x, p->z), zz = times(team, p->z, p->z);
    new_x = product_of(times(team, plus(xx, 3, zz), plus(xx, 3, zz)), one);
    p->x = reduce(team, &curve->p, add_product(new_x, scaled(-2, times(team, xz, zz)), scaled(4, b)));
    product new_z = product_of(scaled(4, times(team, xz, plus(xx, -3, zz))), one);
    p->z = reduce(team, &curve->p, add_product(new_z, scaled(4, times(team, zz, zz)), b));
}
