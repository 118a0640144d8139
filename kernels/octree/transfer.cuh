// A scalar's look, as a table of running integrals (Engel, Kraus and Ertl 2001; Roettger et al. 2003).
//
// Entry i is the integral of colour times extinction, and of extinction, over the first i bins of value. Between two
// samples the value runs straight, so the difference of two entries gives the mean, however narrow the look.
#pragma once

#include "base/math.cuh"

// A value's coordinate in the table runs from 0 to 1.
template <class Real> FN Real coord_of(const TransferTable &table, Real value) {
    return (value - table.first_value) * table.coords_a_value;
}

FN bool shows_any(const TransferTable &table, ValueRange range) {
    const auto bin = [&](f32 value) { return floor_to_int(saturate(coord_of(table, value)) * 2.0f * table.half_bins); };
    return range.min <= range.max && table.integrals[bin(range.max) + 1].w > table.integrals[bin(range.min)].w;
}

// A sum with this has no fraction, and holds a whole number in its lowest bits.
constexpr f32 WHOLE = 12582912.0f;

template <class Real> struct TableEntry {
    Vec4Of<Real> integral;
    // Half its number, rounded down, plus `WHOLE`.
    Real pair;
};

FN Vec4 integral_at(const TransferTable &table, f32 pair, bool is_odd) {
    return load_aligned(table.integrals + is_odd + 2 * i32(to_bits(pair) - to_bits(WHOLE)));
}

// The nearest entry with an even number, or with an odd one. Samples take them in turn, so no two that follow each
// other share an entry, and a value that stays the same gets the two ends of its bin.
template <class Real> FN TableEntry<Real> entry_near(const TransferTable &table, Real table_coord, bool is_odd) {
    const Real pair = fixed_add(fixed_mul_add(table_coord, table.half_bins, is_odd ? -0.5f : 0.0f), WHOLE);
    return {integral_at(table, pair, is_odd), pair};
}

// The bins from an entry to one of the other kind. It is never 0.
template <class Real> FN Real bins_between(const TableEntry<Real> &from, const TableEntry<Real> &to, bool is_to_odd) {
    return 2.0f * (to.pair - from.pair) + (is_to_odd ? 1.0f : -1.0f);
}
