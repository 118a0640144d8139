//! A source in one pose, as a volume that is worked out region by region.

use std::sync::Arc;

use glam::{DAffine3, DVec3, IVec3};

use super::extent::CellMatter;
use super::field::FieldWarp;
use super::filter::Sampler;
use super::measure::{Gauge, Measure};
use super::reader::{Position, Reader};
use super::warp::{NONE, Piece, Warp};
use super::{Domain, Extent, Source};
use crate::formats::{Content, Conversion};
use crate::mesh::Field;
use crate::volume::{Meaning, Number, Space, exact};
use crate::{BrickSource, Layout, Region, Result, ValueRange, Volume};

/// Two points or depths that differ by less than this many voxels are the same.
pub(super) const SAME: f64 = 0.02;

/// The sources of an export, and what carries them.
pub(crate) struct Resampler {
    pub domain: Arc<Domain>,
    pub sources: Vec<Source>,
    /// The first source through each mask, if its parts were voxelized apart.
    apart: Vec<Source>,
    /// For each source.
    matter: Vec<CellMatter>,
}

/// A grid to resample onto.
#[derive(Clone)]
pub(crate) struct Target {
    /// Its size and its place, in its own file's world.
    pub layout: Layout,
    pub index_from_mesh: DAffine3,
}

/// One pose.
pub(crate) enum Deformation {
    /// The domain's points.
    Points(Vec<DVec3>),
    /// A field, and its share from 0 to 1.
    Field(Arc<Field>, f64),
}

/// A deformation on a target's grid.
enum Carrier {
    Cells(Warp),
    Field(FieldWarp),
}

impl Target {
    fn field_warp(&self, field: &Arc<Field>, share: f64) -> FieldWarp {
        FieldWarp { field: field.clone(), share, mesh_from_target: self.index_from_mesh.inverse() }
    }

    /// The layout of the voxels `first` to `last`, and the way from its own indices to the world of that.
    pub(super) fn part(
        &self,
        content: &mut Content,
        [first, last]: [IVec3; 2],
        source: &Meaning,
    ) -> Result<(Layout, DAffine3)> {
        let grid = &self.layout;
        content.meaning.first_index = IVec3::from(grid.meaning().first_index).saturating_add(first).into();
        let world_from_target = source.to(&content.meaning) * grid.meaning().to(source) * grid.world_from_index();
        let place = world_from_target * DAffine3::from_translation(first.as_dvec3());
        Ok((content.layout((last + 1 - first).as_uvec3(), place)?, world_from_target))
    }

    fn indices(&self, points: &[DVec3]) -> Vec<DVec3> {
        points.iter().map(|&point| self.index_from_mesh.transform_point3(point)).collect()
    }
}

impl Resampler {
    pub fn new(domain: Arc<Domain>, sources: Vec<Source>, apart: Vec<Source>) -> Result<Self> {
        let matter = sources.iter().map(|source| CellMatter::new(&domain, source)).collect::<Result<_>>()?;
        Ok(Self { domain, sources, apart, matter })
    }

    /// What a source covers in a pose.
    pub fn extent(&self, source: usize, posed: &Deformation, target: &Target) -> Extent {
        match posed {
            Deformation::Points(points) => {
                self.matter[source].extent(&self.domain, self.sources[source].index_from_mesh, &target.indices(points))
            }
            Deformation::Field(field, share) => target.field_warp(field, *share).extent(),
        }
    }

    /// The first and the last of some voxels of a target's lattice, as a source has them in a pose, or as a measure of
    /// that. The volume has no mips, so it is only good for being saved or copied.
    pub fn volume(
        self: &Arc<Self>,
        (source, measure): (usize, Option<(Measure, Space)>),
        posed: &Deformation,
        target: &Target,
        voxels: [IVec3; 2],
    ) -> Result<Volume> {
        let Source { method, export, index_from_mesh, .. } = &self.sources[source];
        let mut content =
            measure.map_or(method.content.clone(), |(measure, space)| measure.content(&method.content.meaning, space));
        let (layout, world_from_target) = target.part(&mut content, voxels, &method.content.meaning)?;
        let world_from_mesh = world_from_target * target.index_from_mesh;
        let world_from_source = world_from_mesh * index_from_mesh.inverse();
        let source_size = export.layout().size();
        let pose = Arc::new(Pose {
            resampler: self.clone(),
            source,
            gauge: measure.map(|(measure, space)| Gauge {
                measure,
                components_from_world: space.to(Space::Lps).matrix3,
                world_from_target,
                world_from_source,
                world_from_mesh,
                source_size,
            }),
            carrier: match posed {
                Deformation::Points(points) => Carrier::Cells(Warp::new(self.domain.clone(), target.indices(points))),
                Deformation::Field(field, share) => Carrier::Field(target.field_warp(field, *share)),
            },
            first: voxels[0],
            world_from_target,
            conversion: Conversion::of_content(&content, &layout),
        });

        let may_round = content.sample().is_wide()
            || content.meaning.vector.is_some()
            || !content.meaning.background.is_empty()
            || export.volume.exact().is_some()
            || !content.sample().value(method.outside[method.outside.len() - 1]).is_finite();
        let half = |layout, import| Volume::plain(Half::new(pose.clone(), layout, import));
        let exact =
            may_round.then(|| half(exact::layout(&layout, content.stored_parts().len()), Conversion::import_exact));
        let volume = half(layout, Conversion::import)?.with_exact(exact.transpose()?);
        Ok(volume.with_number_source(Arc::new(move |region| pose.numbers(region))))
    }

    /// Whether a voxel of the target is of a piece's own part. `apart` reads the sources of that name.
    fn is_carried(&self, apart: &mut [Reader], piece: &Piece, voxel: DVec3) -> Result<bool> {
        let Some((masks, mask)) = self.domain.masks.as_ref().zip(piece.mask) else { return Ok(true) };
        let rest = piece.rest_from_target.transform_point3(voxel);
        match apart.get_mut(mask as usize) {
            Some(reader) => Ok(matter_at(std::slice::from_mut(reader), rest)? > 0),
            None => Ok(masks.shows(mask, rest)),
        }
    }

    /// Whether a piece takes a voxel from the one that holds it. Matter wins over none, in whichever source, and then
    /// what lay deeper in the mesh. So every source has the same winner.
    fn wins(&self, readers: &mut [Reader], pieces: [&Piece; 2], voxel: DVec3) -> Result<bool> {
        let rest = pieces.map(|piece| piece.rest_from_target.transform_point3(voxel));
        let same = SAME * self.domain.voxel;
        if rest[0].distance_squared(rest[1]) < same * same {
            return Ok(false);
        }
        let [new, old] = [matter_at(readers, rest[0])?, matter_at(readers, rest[1])?];
        if new != old || new == 0 {
            return Ok(new > old);
        }
        let [new, old] = [0, 1].map(|n| self.domain.depth(pieces[n].tet, pieces[n].weights(voxel).into(), rest[n]));
        // No axis and no diagonal is across this direction.
        let is_first = (rest[0] - rest[1]).dot(DVec3::new(1.0, 0.754_877, 0.569_840)) < 0.0;
        Ok(if (new - old).abs() < same { is_first } else { new > old })
    }
}

fn matter_at(readers: &mut [Reader], point: DVec3) -> Result<u32> {
    readers.iter_mut().try_fold(0, |most, reader| {
        let Source { method, index_from_mesh, .. } = reader.source;
        let taps = reader.taps(Position::new(index_from_mesh.transform_point3(point)))?;
        Ok(taps.map_or(0, |taps| method.matter(&taps.numbers[taps.nearest..][..method.outside.len()])).max(most))
    })
}

struct Pose {
    resampler: Arc<Resampler>,
    source: usize,
    /// It gives the numbers in place of the source, if there is one.
    gauge: Option<Gauge>,
    carrier: Carrier,
    /// The target's index of the volume's first voxel.
    first: IVec3,
    /// To the source's own world.
    world_from_target: DAffine3,
    conversion: Conversion,
}

impl Pose {
    fn may_hold_matter(&self, region: Region) -> bool {
        let [first, end] = [region.min, region.end()].map(|at| self.first + (at << region.level).as_ivec3());
        let (Carrier::Cells(warp), None) = (&self.carrier, &self.gauge) else { return true };
        warp.cells_in(first, end - 1).any(|cell| !self.resampler.matter[self.source].0[cell].is_empty())
    }

    fn numbers(&self, region: Region) -> Result<Vec<Number>> {
        assert_eq!(region.level, 0, "a pose has no mips");
        let source = &self.resampler.sources[self.source];
        let first = self.first + region.min.as_ivec3();
        let mut readers: Vec<Reader> = self.resampler.sources.iter().map(Reader::new).collect();
        let mut apart: Vec<Reader> = self.resampler.apart.iter().map(Reader::new).collect();
        let needs_gradients =
            self.gauge.is_some() || source.method.preserves_mass || source.method.content.meaning.vector.is_some();
        let claims = match &self.carrier {
            Carrier::Cells(warp) => warp.claims(first, region.size, |new, old, at| {
                Ok(self.resampler.is_carried(&mut apart, new, at)?
                    && old.map_or(Ok(true), |old| self.resampler.wins(&mut readers, [new, old], at))?)
            })?,
            Carrier::Field(warp) => warp.claims(first, region.size, needs_gradients),
        };
        if let Some(gauge) = &self.gauge {
            let voxels = region.voxels().zip(claims.owners);
            return Ok(voxels
                .flat_map(|(at, owner)| gauge.numbers(self.first + at.as_ivec3(), claims.pieces.get(owner as usize)))
                .collect());
        }
        let samplers: Vec<Sampler> =
            claims.pieces.iter().map(|piece| Sampler::new(source, piece, self.world_from_target)).collect();

        let width = source.method.outside.len();
        let length = region.size.x as usize;
        let mut numbers = source.method.outside.repeat(region.count());
        let rows = claims.owners.chunks_exact(length).zip(numbers.chunks_exact_mut(length * width));
        for (start, (owners, row)) in region.rows().zip(rows) {
            let mut x = 0;
            for run in owners.chunk_by(|a, b| a == b) {
                if run[0] != NONE {
                    let at = self.first + start.as_ivec3() + IVec3::X * x as i32;
                    let voxels = &mut row[x * width..][..run.len() * width];
                    let mask = claims.pieces[run[0] as usize].mask.filter(|_| self.source == 0);
                    let reader =
                        mask.and_then(|mask| apart.get_mut(mask as usize)).unwrap_or(&mut readers[self.source]);
                    samplers[run[0] as usize].sample_row(reader, at, voxels)?;
                }
                x += run.len();
            }
        }
        Ok(numbers)
    }
}

type Import = fn(&Conversion, &[Number], &mut [f32]);

/// A pose's channels, or its exact numbers.
struct Half {
    pose: Arc<Pose>,
    layout: Layout,
    import: Import,
    /// The values of a voxel that the pose does not reach.
    outside: Vec<f32>,
}

impl Half {
    fn new(pose: Arc<Pose>, layout: Layout, import: Import) -> Self {
        let mut outside = vec![0.0; layout.channels().len()];
        if pose.gauge.is_none() {
            import(&pose.conversion, &pose.resampler.sources[pose.source].method.outside, &mut outside);
        }
        Self { pose, layout, import, outside }
    }
}

impl BrickSource for Half {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn ranges(&self, region: Region, ranges: &mut [ValueRange]) -> Result<()> {
        match self.pose.may_hold_matter(region) {
            true => ranges.fill(ValueRange::ANY),
            false => ranges.iter_mut().zip(&self.outside).for_each(|(range, &value)| *range = ValueRange::only(value)),
        }
        Ok(())
    }

    fn read(&self, region: Region, values: &mut [f32]) -> Result<()> {
        self.pose.numbers(region).map(|numbers| (self.import)(&self.pose.conversion, &numbers, values))
    }
}
