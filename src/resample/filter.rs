//! Samples a source within one tetrahedron: blends its voxels, turns its vectors and scales its densities.

use glam::{DAffine3, DMat3, DVec3, DVec4, IVec3};

use super::method::Blend;
use super::reader::{Position, Reader, Taps, trilinear};
use super::warp::Piece;
use super::{Interpolation, Method, Source};
use crate::Result;
use crate::volume::{Number, Variance, Vector, corner};

/// A map this near to a simpler one is that one: the rest is the rounding in a mesh's file.
const ROUNDING: f64 = 1e-4;
/// A squeezed medium stays this far below full opacity, which means surface.
const MAX_OPACITY: f64 = 0.996;

/// How one piece of a pose samples one source.
pub struct Sampler<'a> {
    method: &'a Method,
    /// A voxel of the target, where it comes from, and the steps for its neighbours.
    anchor: IVec3,
    origin: Position,
    steps: [Position; 3],
    /// The volume at rest as a multiple of the posed one, if densities are to follow it.
    compression: Option<f64>,
    /// What becomes of a vector's components, if they change.
    turn: Option<DAffine3>,
}

impl<'a> Sampler<'a> {
    /// `world_from_target` leads to the source's own world.
    pub fn new(source: &'a Source, piece: &Piece, world_from_target: DAffine3) -> Self {
        let method = &source.method;
        let index_from_target = source.index_from_mesh * piece.rest_from_target;
        let posed_from_rest =
            || world_from_target * (source.export.layout().world_from_index() * index_from_target).inverse();
        let compression = method.preserves_mass.then(|| 1.0 / posed_from_rest().matrix3.determinant().abs());
        let vector = method.content.meaning.vector.as_ref();
        Self {
            method,
            anchor: piece.anchor,
            origin: Position::new(index_from_target.transform_point3(piece.anchor.as_dvec3())),
            steps: [0, 1, 2].map(|axis| Position::new(index_from_target.matrix3.col(axis))),
            compression: compression.filter(|compression| (compression - 1.0).abs() > ROUNDING),
            turn: vector.and_then(|vector| turn(vector, posed_from_rest(), source.export.layout().voxel_edge())),
        }
    }

    /// Writes the voxels of a row of the target from `first` on. One that comes from beyond the source is left.
    pub fn sample_row(&self, reader: &mut Reader, first: IVec3, voxels: &mut [Number]) -> Result<()> {
        let method = self.method;
        let offset = first - self.anchor;
        let start = (0..3).fold(self.origin, |position, axis| position.stepped(self.steps[axis], offset[axis]));
        let position = |x: usize| start.stepped(self.steps[0], x as i32);
        if method.outside.len() == 1 && !method.preserves_mass {
            let mut x = reader.blend_within_block(start, self.steps[0], voxels);
            while x < voxels.len() {
                if let Some(taps) = reader.taps(position(x))? {
                    voxels[x] = method.filter(&taps, 0);
                }
                x += 1 + reader.blend_within_block(position(x + 1), self.steps[0], &mut voxels[x + 1..]);
            }
            return Ok(());
        }
        for (position, voxel) in (0..).map(position).zip(voxels.chunks_exact_mut(method.outside.len())) {
            let Some(taps) = reader.taps(position)? else { continue };
            method.blend(&taps, voxel);
            match &method.content.meaning.vector {
                Some(vector) if method.blend == Blend::Vector => self.finish_vector(reader, position, vector, voxel)?,
                _ if method.preserves_mass => method.compress(self.compression, &mut voxel[method.outside.len() - 1]),
                _ => {}
            }
        }
        Ok(())
    }

    fn finish_vector(&self, reader: &mut Reader, at: Position, vector: &Vector, voxel: &mut [Number]) -> Result<()> {
        let (method, sample) = (self.method, self.method.sample);
        let is_background = |numbers: &[Number]| numbers[..3] == method.outside[..3];
        let centred = [voxel[0], voxel[1], voxel[2]];
        for part in 0..3 {
            let numbers = if vector.is_staggered { self.on_face(reader, at, part)? } else { centred };
            voxel[part] = match self.turn.filter(|_| !is_background(&numbers)) {
                None => numbers[part],
                Some(turn) => {
                    let turned = turn.transform_point3(numbers.map(|number| sample.value(number)).into());
                    let is_normal = vector.variance == Variance::CovariantNormalize;
                    sample.nearest(if is_normal { turned.normalize_or_zero()[part] } else { turned[part] })
                }
            };
        }
        Ok(())
    }

    /// All components of a staggered vector, where the target keeps one of them.
    fn on_face(&self, reader: &mut Reader, centre: Position, axis: usize) -> Result<[Number; 3]> {
        let face = centre.index() - 0.5 * self.steps[axis].index();
        let mut numbers = [Number::ZERO; 3];
        for (part, number) in numbers.iter_mut().enumerate() {
            let taps = reader.taps(Position::new(face + 0.5 * DVec3::AXES[part]))?;
            *number = taps.map_or(self.method.outside[part], |taps| self.method.filter(&taps, part));
        }
        Ok(numbers)
    }
}

/// `None` if the components stay as they are. `voxel` is a voxel's length.
fn turn(vector: &Vector, posed_from_rest: DAffine3, voxel: f64) -> Option<DAffine3> {
    let jacobian = posed_from_rest.matrix3;
    let is_shift = jacobian.abs_diff_eq(DMat3::IDENTITY, ROUNDING);
    let in_world = match vector.variance {
        Variance::ContravariantAbsolute
            if !is_shift || posed_from_rest.translation.length() > 10.0 * ROUNDING * voxel =>
        {
            posed_from_rest
        }
        Variance::ContravariantRelative if !is_shift => DAffine3::from_mat3(jacobian),
        Variance::Covariant | Variance::CovariantNormalize if !is_shift => {
            DAffine3::from_mat3(jacobian.inverse().transpose())
        }
        _ => return None,
    };
    let frame = DAffine3::from_mat3(vector.world_from_components());
    Some(frame.inverse() * in_world * frame)
}

impl Method {
    /// One of a voxel's numbers. Beside NaN, an infinity or a scanner's padding, it is the nearest.
    #[inline(always)]
    fn filter(&self, taps: &Taps, part: usize) -> Number {
        let nearest = taps.numbers[taps.nearest + part];
        if self.interpolation == Interpolation::Nearest || taps.is_exact() {
            return nearest;
        }
        let cubic = if self.interpolation == Interpolation::Cubic { self.cubic(taps, part) } else { f64::NAN };
        let value = if cubic.is_nan() { self.linear(taps, part) } else { cubic };
        if value.is_finite() && value != self.sample.value(nearest) {
            self.filtered_sample.nearest(value)
        } else {
            nearest
        }
    }

    /// It is not finite if a voxel must not be blended.
    #[inline(always)]
    fn linear(&self, taps: &Taps, part: usize) -> f64 {
        let [x, y, z] = taps.strides;
        let numbers = &taps.numbers[taps.first + part..];
        let shares = taps.shares();
        let near = self.sample.values([numbers[0], numbers[x], numbers[y], numbers[x + y]]);
        let far = self.sample.values([numbers[z], numbers[z + x], numbers[z + y], numbers[z + x + y]]);
        if [near, far].iter().flat_map(DVec4::to_array).any(|value| self.is_padding(value)) {
            return f64::NAN;
        }
        trilinear(near, far, shares)
    }

    /// Catmull-Rom, kept within the range of its 64 voxels, so that no edge rings and no density falls below 0. It is
    /// NaN if one of them must not be blended.
    fn cubic(&self, taps: &Taps, part: usize) -> f64 {
        let [along_x, along_y, along_z] = taps.shares().to_array().map(|t| {
            [
                t * ((2.0 - t) * t - 1.0),
                t * t * (3.0 * t - 5.0) + 2.0,
                t * ((4.0 - 3.0 * t) * t + 1.0),
                t * t * (t - 1.0),
            ]
            .map(|weight| 0.5 * weight)
        });
        let [to_x, to_y, to_z] = taps.strides;
        let first = taps.first + part - to_x - to_y - to_z;
        let mut sum = 0.0;
        let mut min = f64::MAX;
        let mut max = f64::MIN;
        let mut has_padding = false;
        for (z, y) in (0..16).map(|row| (row / 4, row % 4)) {
            let row = [0, 1, 2, 3].map(|x| self.sample.value(taps.numbers[first + x * to_x + y * to_y + z * to_z]));
            sum += along_z[z] * along_y[y] * row.iter().zip(along_x).map(|(value, weight)| value * weight).sum::<f64>();
            (min, max) = row.iter().fold((min, max), |(min, max), &value| (min.min(value), max.max(value)));
            has_padding |= row.iter().any(|&value| self.is_padding(value));
        }
        if !has_padding && sum.is_finite() { sum.clamp(min, max) } else { f64::NAN }
    }

    fn blend(&self, taps: &Taps, voxel: &mut [Number]) {
        let last = voxel.len() - 1;
        voxel.copy_from_slice(&taps.numbers[taps.nearest..][..=last]);
        let value = |first: usize| self.sample.value(taps.numbers[first + last]);
        let is_present = |first: usize| f64::from(taps.numbers[first..first + 3] != self.outside[..3]);
        match self.blend {
            _ if self.interpolation == Interpolation::Nearest || taps.is_exact() => {}
            Blend::Vector => (0..3).for_each(|part| voxel[part] = self.filter(taps, part)),
            Blend::Paint => self.mix_colors(taps, is_present, voxel),
            Blend::Rgb if is_present(taps.nearest) == 0.0 => {}
            Blend::Rgb => self.mix_colors(taps, is_present, voxel),
            // A share of a surface would be a medium.
            Blend::Alpha { full } if taps.corners().into_iter().any(|corner| value(corner) >= full) => {}
            Blend::Alpha { .. } => {
                let alpha = self.linear(taps, last);
                voxel[last] = if alpha.is_finite() { self.sample.nearest(alpha) } else { voxel[last] };
                self.mix_colors(taps, value, voxel);
            }
            Blend::Distance { background } => {
                voxel[last] = self.filter(taps, last);
                self.mix_colors(taps, |corner| f64::from(value(corner) < background), voxel);
            }
            Blend::Value => {
                voxel[last] = self.filter(taps, last);
                self.mix_colors(taps, |corner| value(corner).abs(), voxel);
            }
        }
    }

    /// Each voxel counts by its `paint`, so empty ones darken nothing.
    fn mix_colors(&self, taps: &Taps, paint: impl Fn(usize) -> f64, voxel: &mut [Number]) {
        if self.content.color.is_none() {
            return;
        }
        let sample = self.content.sample_at(0);
        let shares = taps.shares();
        let mut sum = DVec3::ZERO;
        let mut total = 0.0;
        for (index, first) in taps.corners().into_iter().enumerate() {
            let share = (1.0 - corner(index).as_dvec3() - shares).abs().element_product() * paint(first);
            sum += share * DVec3::from([0, 1, 2].map(|part| sample.value(taps.numbers[first + part])));
            total += share;
        }
        if (sum / total).is_finite() {
            voxel[..3].copy_from_slice(&(sum / total).to_array().map(|part| sample.nearest(part)));
        }
    }

    fn compress(&self, compression: Option<f64>, number: &mut Number) {
        let value = self.sample.value(*number);
        let factor = compression.unwrap_or(1.0);
        let background = Some(self.sample.value(self.background[self.background.len() - 1])).filter(|v| v.is_finite());
        *number = self.content.sample().nearest(match self.blend {
            _ if compression.is_none() || self.is_padding(value) => value,
            Blend::Alpha { full } if value >= full => value,
            Blend::Alpha { full } => (1.0 - (1.0 - value / full).powf(factor)).min(MAX_OPACITY) * full,
            _ => background.map_or(value * factor, |background| background + (value - background) * factor),
        });
    }
}
