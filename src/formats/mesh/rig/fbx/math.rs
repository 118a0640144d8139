//! ufbx's vectors and matrices as glam's.

use glam::{DAffine3, DQuat, DVec3, Vec3};
use ufbx::Matrix;

pub fn vector(v: ufbx::Vec3) -> DVec3 {
    DVec3::new(v.x, v.y, v.z)
}

/// Without its alpha.
pub fn color(c: ufbx::Vec4) -> Vec3 {
    DVec3::new(c.x, c.y, c.z).as_vec3()
}

pub fn quaternion(q: ufbx::Quat) -> DQuat {
    DQuat::from_xyzw(q.x, q.y, q.z, q.w)
}

pub fn affine(m: &Matrix) -> DAffine3 {
    DAffine3::from_cols_array(&[m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23])
}
