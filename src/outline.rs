//! The convex outline of some points, as those that lie farthest in each of many directions.

use std::sync::LazyLock;

use glam::{DAffine3, DVec3};

use crate::bounds::Bounds;

/// With this many, a ball's outline is at most 1.5% too small.
const COUNT: usize = 256;
/// Points that follow each other mostly lie together, so a ball round so many rules out most directions at once.
const RUN: usize = 64;

/// The axes both ways, and then a Fibonacci spiral over the sphere.
static DIRECTIONS: LazyLock<[DVec3; COUNT]> = LazyLock::new(|| {
    let golden_angle = std::f64::consts::PI * (3.0 - 5.0_f64.sqrt());
    std::array::from_fn(|index| match index.checked_sub(6) {
        None => DVec3::AXES[index / 2] * if index % 2 == 0 { 1.0 } else { -1.0 },
        Some(step) => {
            let z = (2 * step + 1) as f64 / (COUNT - 6) as f64 - 1.0;
            (glam::DVec2::from_angle(golden_angle * step as f64) * (1.0 - z * z).sqrt()).extend(z)
        }
    })
});

/// It has a point for each direction, or none at all.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Outline(Vec<DVec3>);

impl Outline {
    pub fn around(points: impl IntoIterator<Item = DVec3>) -> Self {
        Self::default().with(points)
    }

    pub fn with(mut self, points: impl IntoIterator<Item = DVec3>) -> Self {
        let mut points = points.into_iter();
        loop {
            let run: Vec<DVec3> = points.by_ref().take(RUN).collect();
            let Some(&first) = run.first() else { return self };
            self.0.resize(COUNT, first);
            let bounds = Bounds::around(run.iter().copied());
            let (centre, radius) = (bounds.centre(), 0.5 * bounds.diagonal());
            for (farthest, direction) in self.0.iter_mut().zip(*DIRECTIONS) {
                let mut reach = farthest.dot(direction);
                for &point in if centre.dot(direction) + radius > reach { &run[..] } else { &[] } {
                    if point.dot(direction) > reach {
                        (*farthest, reach) = (point, point.dot(direction));
                    }
                }
            }
        }
    }

    pub fn union(mut self, other: Self) -> Self {
        for ((farthest, &point), direction) in self.0.iter_mut().zip(&other.0).zip(*DIRECTIONS) {
            *farthest = if (point - *farthest).dot(direction) > 0.0 { point } else { *farthest };
        }
        if self.0.is_empty() { other } else { self }
    }

    pub fn points(&self) -> &[DVec3] {
        &self.0
    }

    /// The box around all the points that it was made from.
    pub fn bounds(&self) -> Bounds {
        Bounds::around(self.0.iter().copied())
    }

    pub fn transformed(&self, transform: &DAffine3) -> impl Iterator<Item = DVec3> {
        self.0.iter().map(|&point| transform.transform_point3(point))
    }

    pub fn padded(&self, distance: f64) -> Self {
        Self(self.0.iter().zip(*DIRECTIONS).map(|(&point, direction)| point + direction * distance).collect())
    }

    /// How far it stands out of another, or 0.
    pub fn beyond(&self, other: &Self) -> f64 {
        let gaps = self
            .0
            .iter()
            .zip(&other.0)
            .zip(*DIRECTIONS)
            .map(|((&outer, &inner), direction)| (outer - inner).dot(direction));
        gaps.fold(0.0, f64::max)
    }
}

impl From<Bounds> for Outline {
    fn from(bounds: Bounds) -> Self {
        Self::around(bounds.corners().into_iter().filter(|_| !bounds.is_empty()))
    }
}
