/* Powers on a ring that is ready. The workspace holds three residues, the padded exponents and the window's table. */
#include "engine_src/power/power.h"

static size_t exponent_bytes(unsigned bits) { return ML_ALIGNED(ML_WORDS(bits) * sizeof(ml_word)); }

size_t ml_power_workspace_bytes(const struct ml_ring *ring, unsigned exponent_bits) {
    return 3 * ring->residue_bytes + ring->width * exponent_bytes(ML_MAX(exponent_bits, ring->bits)) +
           ml_ring_power_bytes(ring);
}

void ml_power_on_ring(const struct ml_ring *ring, enum ml_exponent kind, const struct ml_power_part parts[],
                      void *workspace) {
    char *base = workspace, *value = base + ring->residue_bytes, *factor = value + ring->residue_bytes;
    char *table = factor + ring->residue_bytes;
    char *spare = table + ml_ring_power_bytes(ring);
    const ml_word *numbers[ML_MOST_LANES];
    unsigned bits = 1;
    bool any_factor = false;
    for (unsigned i = 0; i < ring->width; i++) {
        numbers[i] = parts[i].power->base[parts[i].part];
        bits = ML_MAX(bits, parts[i].power->exponent_bits);
        any_factor |= parts[i].power->factor[parts[i].part] != NULL;
    }
    ring->load(ring, base, numbers);

    for (unsigned i = 0; i < ring->width; i++) {
        char *padded = memset(spare + i * exponent_bytes(bits), 0, exponent_bytes(bits));
        numbers[i] = memcpy(padded, parts[i].power->exponent[parts[i].part],
                            ML_WORDS(parts[i].power->exponent_bits) * sizeof(ml_word));
    }
    (kind == ML_EXPONENT_SECRET ? ml_ring_power : ml_ring_power_var)(ring, value, base, numbers, bits, table);

    if (any_factor) {
        ml_word *one = memset(spare, 0, exponent_bytes(ring->bits));
        one[0] = 1;
        for (unsigned i = 0; i < ring->width; i++) {
            const ml_word *given = parts[i].power->factor[parts[i].part];
            numbers[i] = given ? given : one;
        }
        ring->load(ring, factor, numbers);
        ring->multiply(ring, value, value, factor);
    }

    ml_word *results[ML_MOST_LANES];
    for (unsigned i = 0; i < ring->width; i++) results[i] = parts[i].power->result[parts[i].part];
    ring->store(ring, results, value);

    if (!parts->power->next[0]) return;
    for (unsigned i = 0; i < ring->width; i++) results[i] = parts[i].power->next[parts[i].part];
    ring->multiply(ring, value, value, base);
    ring->store(ring, results, value);
}
