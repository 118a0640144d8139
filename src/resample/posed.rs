//! A source in one pose, as a volume that is worked out region by region.

use std::sync::Arc;

use glam::{DAffine3, DVec3, IVec3};

use super::extent::CellMatter;
use super::filter::Sampler;
use super::reader::{Position, Reader};
use super::warp::{NONE, Piece, Warp};
use super::{Domain, Extent, Source};
use crate::formats::Conversion;
use crate::volume::{Number, exact};
use crate::{BrickSource, Layout, Region, Result, ValueRange, Volume};

/// Two points or depths that differ by less than this many voxels are the same.
const SAME: f64 = 0.02;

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

impl Target {
    fn indices(&self, points: &[DVec3]) -> Vec<DVec3> {
        points.iter().map(|&point| self.index_from_mesh.transform_point3(point)).collect()
    }
}

impl Resampler {
    pub fn new(domain: Domain, sources: Vec<Source>, apart: Vec<Source>) -> Result<Self> {
        let matter = sources.iter().map(|source| CellMatter::new(&domain, source)).collect::<Result<_>>()?;
        Ok(Self { domain: Arc::new(domain), sources, apart, matter })
    }

    /// What a source covers when the domain's points are at `posed`.
    pub fn extent(&self, source: usize, posed: &[DVec3], target: &Target) -> Extent {
        self.matter[source].extent(&self.domain, self.sources[source].index_from_mesh, &target.indices(posed))
    }

    /// The voxels `first` to `last` of a target's lattice. The volume has no mips, so it is only good for being saved
    /// or copied.
    pub fn volume(
        self: &Arc<Self>,
        source: usize,
        posed: &[DVec3],
        target: &Target,
        [first, last]: [IVec3; 2],
    ) -> Result<Volume> {
        let method = &self.sources[source].method;
        let grid = &target.layout;
        let mut content = method.content.clone();
        content.meaning.first_index = IVec3::from(grid.meaning().first_index).saturating_add(first).into();
        let place = grid.world_from_index() * DAffine3::from_translation(first.as_dvec3());
        let to_own_world = grid.meaning().to(&content.meaning);
        let layout = content.layout((last + 1 - first).as_uvec3(), to_own_world * place)?;
        let pose = Arc::new(Pose {
            resampler: self.clone(),
            source,
            warp: Warp::new(self.domain.clone(), target.indices(posed)),
            first,
            world_from_target: to_own_world * grid.world_from_index(),
            conversion: Conversion::of_content(&content, &layout),
        });

        let may_round = content.sample().is_wide()
            || content.meaning.vector.is_some()
            || !content.meaning.background.is_empty()
            || self.sources[source].export.volume.exact().is_some()
            || !content.sample().value(method.outside[content.width() - 1]).is_finite();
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
    warp: Warp,
    /// The target's index of the volume's first voxel.
    first: IVec3,
    /// To the source's own world.
    world_from_target: DAffine3,
    conversion: Conversion,
}

impl Pose {
    fn may_hold_matter(&self, region: Region) -> bool {
        let [first, end] = [region.min, region.end()].map(|at| self.first + (at << region.level).as_ivec3());
        self.warp.cells_in(first, end - 1).any(|cell| !self.resampler.matter[self.source].0[cell].is_empty())
    }

    fn numbers(&self, region: Region) -> Result<Vec<Number>> {
        assert_eq!(region.level, 0, "a pose has no mips");
        let source = &self.resampler.sources[self.source];
        let first = self.first + region.min.as_ivec3();
        let mut readers: Vec<Reader> = self.resampler.sources.iter().map(Reader::new).collect();
        let mut apart: Vec<Reader> = self.resampler.apart.iter().map(Reader::new).collect();
        let claims = self.warp.claims(first, region.size, |new, old, at| {
            Ok(self.resampler.is_carried(&mut apart, new, at)?
                && old.map_or(Ok(true), |old| self.resampler.wins(&mut readers, [new, old], at))?)
        })?;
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
        import(&pose.conversion, &pose.resampler.sources[pose.source].method.outside, &mut outside);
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
