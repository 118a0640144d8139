// Gives each voxel of a target the value of a scan where it lay at rest, by the rules of `src/resample/reader.rs` and
// `filter.rs`.
#pragma once

#include "resample/claim.cuh"

// A position this near to a voxel's centre is that centre,
constexpr f64 SNAP_DISTANCE = 1.0 / 512.0;
// and one this near to the middle between two voxels takes the later as its nearest.
constexpr f64 TIE_DISTANCE = 1.0 / 8192.0;

// Whole numbers round away from 0. A blend never leaves their range.
template <class T> FN T rounded_to(f64 value) {
    return T(T(0.5) == 0 ? value + (value < 0.0 ? -0.5 : 0.5) : value + 0.0);
}

FN f64 blend(f64 a, f64 b, f64 share) { return a + (b - a) * share; }

// Beyond its outer centres a scan holds its last values, up to the faces of its box.
template <class T> FN T sample_at(const Resampling &job, Double3 position) {
    const T *numbers = reinterpret_cast<const T *>(job.source.numbers);
    u64 first = 0, nearest = 0, stride = 1, steps[3];
    f64 shares[3];
    UNROLLED for (u32 axis = 0; axis < 3; ++axis) {
        const f64 at = component(position, axis);
        const i32 last = i32(job.source.size[axis]) - 1;
        if (!(at + TIE_DISTANCE >= -0.5 && at + TIE_DISTANCE < last + 0.5)) return T(job.outside);
        // A cast rounds down only what is positive.
        const i32 voxel = i32(at + SNAP_DISTANCE + 1.0) - 1;
        shares[axis] = at - voxel < SNAP_DISTANCE ? 0.0 : at - voxel;
        first += stride * max(voxel, 0);
        nearest += stride * min(i32(at + TIE_DISTANCE + 0.5), last);
        steps[axis] = voxel >= 0 && voxel < last ? stride : 0;
        stride *= job.source.size[axis];
    }
    if (!job.is_linear) return numbers[nearest];

    f64 values[8];
    bool is_blended = true;
    UNROLLED for (u32 n = 0; n < 8; ++n) {
        values[n] = f64(numbers[first + (n & 1) * steps[0] + (n >> 1 & 1) * steps[1] + (n >> 2) * steps[2]]);
        is_blended &= (values[n] < job.unblended[0]) | (values[n] > job.unblended[1]);
    }
    UNROLLED for (u32 n = 0; n < 4; ++n) values[n] = blend(values[n], values[n + 4], shares[2]);
    const f64 value = blend(blend(values[0], values[2], shares[1]), blend(values[1], values[3], shares[1]), shares[0]);
    const bool is_finite = value - value == 0.0;
    return is_blended && is_finite ? rounded_to<T>(value) : numbers[nearest];
}

// As in ITK, the vectors are trilinear, hold to the faces of the field's box, and are 0 beyond it.
FN Double3 displacement(const CarryingField &field, Double3 index) {
    u64 first = 0, stride = 1, steps[3];
    f64 shares[3];
    UNROLLED for (u32 axis = 0; axis < 3; ++axis) {
        const f64 at = component(index, axis), last = f64(field.size[axis] - 1);
        if (!(at >= -0.5 && at < last + 0.5)) return {};
        const f64 held = lower(upper(at, 0.0), last);
        shares[axis] = held - u32(held);
        first += stride * u32(held);
        steps[axis] = held < last ? stride : 0;
        stride *= field.size[axis];
    }
    const auto node = [&](u64 offset) {
        const Vec3 vector = field.vectors[first + offset];
        return Double3{f64(vector.x), f64(vector.y), f64(vector.z)};
    };
    const auto between = [](Double3 a, Double3 b, f64 share) { return a + (b - a) * share; };
    const auto row = [&](u64 offset) { return between(node(offset), node(offset + steps[0]), shares[0]); };
    const auto slice = [&](u64 offset) { return between(row(offset), row(offset + steps[1]), shares[1]); };
    return between(slice(0), slice(steps[2]), shares[2]);
}

template <class T> FN void sample_row_as(const Resampling &job, u32 row, u32 lane, u32 lanes) {
    const u32 y = row % job.target.size[1], z = row / job.target.size[1];
    const u64 start = voxel_offset(job.target.size, 0, y, z);
    T *numbers = reinterpret_cast<T *>(job.target.numbers) + start;
    for (u32 x = lane; x < job.target.size[0]; x += lanes) {
        const Double3 voxel = {f64(x), f64(y), f64(z)};
        Double3 position;
        if (job.field.vectors) {
            const Double3 vector = displacement(job.field, transform_point(job.field.field_from_target, voxel));
            position = transform_point(job.field.source_from_target, voxel) +
                       transform_point(job.field.source_from_vector, vector);
        } else if (const u32 owner = job.owners[start + x]; owner != NONE) {
            position = transform_point(job.maps[owner].source_from_target, voxel);
            job.owners[start + x] = NONE;
        } else {
            numbers[x] = T(job.outside);
            continue;
        }
        numbers[x] = sample_at<T>(job, position);
    }
}

// It leaves every voxel without an owner, for the next pose.
FN void sample_row(const Frame &frame, u32 row, u32, u32 lane, u32 lanes) {
    // A copy cannot alias the arrays, so its fields stay in registers.
    const Resampling job = *frame.resampling;
    switch (job.source.number_type) {
    case NUMBER_I8:
        return sample_row_as<signed char>(job, row, lane, lanes);
    case NUMBER_U8:
        return sample_row_as<unsigned char>(job, row, lane, lanes);
    case NUMBER_I16:
        return sample_row_as<short>(job, row, lane, lanes);
    case NUMBER_U16:
        return sample_row_as<unsigned short>(job, row, lane, lanes);
    case NUMBER_I32:
        return sample_row_as<i32>(job, row, lane, lanes);
    case NUMBER_U32:
        return sample_row_as<u32>(job, row, lane, lanes);
    case NUMBER_F32:
        return sample_row_as<f32>(job, row, lane, lanes);
    default:
        return sample_row_as<f64>(job, row, lane, lanes);
    }
}
