//! Where a NIfTI file's voxels lie: by its matrix (sform), or else its quaternion (qform), or else its spacings.

use std::path::Path;

use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::header::{DIM, Field, Header, PIXDIM, QFORM_CODE, QUATERN, SFORM_CODE, SROW};

/// The two transforms conflict if they put a corner this many voxels apart.
const TOLERANCE: f64 = 0.1;
/// "Aligned to another file, or to anatomical truth."
const CODE_ALIGNED: f64 = 2.0;

fn vector(header: &Header, field: Field, first: usize, step: usize) -> DVec3 {
    DVec3::from([0, 1, 2].map(|n| header.float(field, first + n * step)))
}

fn spacing(header: &Header) -> DVec3 {
    vector(header, PIXDIM, 1, 1).map(|side| if side.is_normal() { side.abs() } else { 1.0 })
}

fn qform(header: &Header) -> Option<DAffine3> {
    (header.integer(QFORM_CODE, 0) > 0).then(|| {
        let axis = vector(header, QUATERN, 0, 1);
        let turn = DQuat::from_vec4(axis.extend((1.0 - axis.length_squared()).max(0.0).sqrt())).normalize();
        let mirror = if header.float(PIXDIM, 0) < 0.0 { -1.0 } else { 1.0 };
        let axes = DMat3::from_quat(turn) * DMat3::from_diagonal(spacing(header) * DVec3::new(1.0, 1.0, mirror));
        DAffine3::from_mat3_translation(axes, vector(header, QUATERN, 3, 1))
    })
}

/// Some writers set its code and leave its matrix as zeros, beside a good qform.
fn sform(header: &Header) -> Option<DAffine3> {
    let columns = || [0, 1, 2, 3].map(|column| vector(header, SROW, column, 4).into());
    (header.integer(SFORM_CODE, 0) > 0)
        .then(|| DAffine3::from_cols_array_2d(&columns()))
        .filter(|sform| sform.matrix3 != DMat3::ZERO || qform(header).is_none())
}

pub(super) fn read(header: &Header, path: &Path) -> DAffine3 {
    if let Some((sform, qform)) = sform(header).zip(qform(header)) {
        let mut corners = DVec3::AXES.into_iter().chain([DVec3::ZERO]).map(|axis| axis * vector(header, DIM, 1, 1));
        let apart = |corner| sform.transform_point3(corner).distance(qform.transform_point3(corner));
        if corners.any(|corner| apart(corner) > TOLERANCE * spacing(header).min_element()) {
            log::warn!("{}: its sform and its qform disagree, and the sform is used", path.display());
        }
    }
    sform(header).or(qform(header)).unwrap_or(DAffine3::from_scale(spacing(header)))
}

/// From the sform's space to the qform's, if the file has both.
pub(super) fn qform_from_world(header: &Header) -> Option<DAffine3> {
    Some(qform(header)? * sform(header)?.inverse()).filter(DAffine3::is_finite)
}

pub(super) fn write(header: &mut Header, place: DAffine3) {
    header.set(PIXDIM, [1.0; 8]);
    header.set(SFORM_CODE, [CODE_ALIGNED]);
    header.set(SROW, (0..3).flat_map(|row| place.matrix3.row(row).extend(place.translation[row]).to_array()));
    write_qform(header, place);
}

/// A quaternion cannot shear, so of a sheared transform this writes the spacings alone.
pub(super) fn write_qform(header: &mut Header, place: DAffine3) {
    let spacing = DVec3::from([0, 1, 2].map(|axis| place.matrix3.col(axis).length()));
    let mirror = place.matrix3.determinant().signum();
    header.set(PIXDIM, [mirror, spacing.x, spacing.y, spacing.z]);
    let turn = place.matrix3 * DMat3::from_diagonal(DVec3::new(1.0, 1.0, mirror) / spacing);
    if (turn * turn.transpose()).abs_diff_eq(DMat3::IDENTITY, 1e-6) {
        let turn = DQuat::from_mat3(&turn);
        header.set(QFORM_CODE, [CODE_ALIGNED]);
        header.set(QUATERN, [turn.xyz() * turn.w.signum(), place.translation].iter().flat_map(DVec3::to_array));
    }
}
