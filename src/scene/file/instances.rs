//! The `[[instance]]` tables of a scene file. One with no model is a group, which only places its children.

use glam::{DAffine3, DQuat, DVec3};
use rustc_hash::{FxHashMap, FxHashSet};
use toml::Spanned;

use super::Source;
use super::tables::{self, Scale};
use crate::options::nearest;
use crate::scene::MAX_INSTANCES;
use crate::scene::scatter::{Draw, turn};
use crate::{Error, Instance, Model, Result};

const MAX_DEPTH: usize = 64;

/// A table whose names have been looked up.
pub struct Placed<'a> {
    table: &'a Spanned<tables::Instance>,
    model: Option<usize>,
    parent: Option<usize>,
}

/// One copy that a table makes: its place, and what is added to its offset and multiplies its speed.
#[derive(Clone, Copy)]
struct Copy {
    transform: DAffine3,
    offset: f64,
    speed: f64,
}

impl Copy {
    const PLAIN: Self = Self { transform: DAffine3::IDENTITY, offset: 0.0, speed: 1.0 };

    fn within(self, parent: Self) -> Self {
        let offset = self.offset + parent.offset;
        let speed = self.speed * parent.speed;
        Self { transform: parent.transform * self.transform, offset, speed }
    }
}

fn find(source: Source, name: &Spanned<String>, known: &FxHashMap<&str, usize>, kind: &str) -> Result<usize> {
    let missing = || {
        let remedy = nearest(name.get_ref(), known.keys().copied()).map(|other| format!("write {other:?}"));
        Error::input(
            format!("no {kind} is named {:?}", name.get_ref()),
            remedy.unwrap_or("give one that name".to_owned()),
        )
    };
    source.at(name, known.get(name.get_ref().as_str()).copied().ok_or_else(missing))
}

pub fn place<'a>(
    source: Source,
    tables: &'a [Spanned<tables::Instance>],
    models: &[String],
) -> Result<Vec<Placed<'a>>> {
    let models = models.iter().map(String::as_str).zip(0..).collect();
    let mut names = FxHashMap::default();
    for (index, table) in tables.iter().enumerate() {
        if let Some(name) = table.get_ref().name.as_deref().filter(|name| names.insert(*name, index).is_some()) {
            return source.at(table, Err(Error::input(format!("two instances are named {name:?}"), "rename one")));
        }
    }
    let placed = tables.iter().map(|table| {
        let tables::Instance { model, parent, .. } = table.get_ref();
        let model = model.as_ref().map(|name| find(source, name, &models, "model")).transpose()?;
        Ok(Placed {
            table,
            model,
            parent: parent.as_ref().map(|name| find(source, name, &names, "instance")).transpose()?,
        })
    });
    placed.collect()
}

/// The copies that a table makes within its parent.
fn copies(table: &tables::Instance) -> Vec<Copy> {
    let scale = match table.scale.unwrap_or(Scale::Even(1.0)) {
        Scale::Even(scale) => DVec3::splat(scale),
        Scale::Axes(scale) => scale.into(),
    };
    let transform_of = |shift: DVec3, twist: DQuat, factor: f64| {
        let rotation = twist * turn(table.rotate.into());
        let translation = DVec3::from(table.translate) + shift;
        DAffine3::from_scale_rotation_translation(scale * factor, rotation, translation)
    };
    let offset = table.offset;
    let speed = table.speed.unwrap_or(1.0);
    let Some(scatter) = &table.scatter else {
        return vec![Copy { transform: transform_of(DVec3::ZERO, DQuat::IDENTITY, 1.0), offset, speed }];
    };
    let copy = |draw: Draw| Copy {
        transform: transform_of(draw.shift, draw.turn, draw.scale),
        offset: offset + draw.offset,
        speed: speed * draw.speed,
    };
    scatter.draws().map(copy).collect()
}

impl Placed<'_> {
    /// Its copies in each copy of its parent. There may be `room` of them.
    fn in_world(&self, all: &[Self], room: usize) -> Result<Vec<Copy>> {
        let chain = std::iter::successors(Some(self), |ancestor| ancestor.parent.map(|parent| &all[parent]));
        let chain: Vec<&tables::Instance> =
            chain.take(MAX_DEPTH + 1).map(|ancestor| ancestor.table.get_ref()).collect();
        let counts = chain.iter().map(|table| table.scatter.as_ref().map_or(1, |scatter| scatter.count));
        if chain.len() > MAX_DEPTH {
            let cause = format!("the instance is its own ancestor, or has more than {MAX_DEPTH}");
            return Err(Error::input(cause, "change a parent"));
        } else if !(1..=room).contains(&counts.fold(1, usize::saturating_mul)) {
            let cause = format!("a scatter has no count, or the instances come to more than {MAX_INSTANCES}");
            return Err(Error::input(cause, "give it a count within that"));
        }
        Ok(chain.into_iter().map(copies).fold(vec![Copy::PLAIN], |below, parents| {
            parents.into_iter().flat_map(|parent| below.iter().map(move |child| child.within(parent))).collect()
        }))
    }

    fn instances(&self, all: &[Self], index: usize, models: &[Model], room: usize) -> Result<Vec<Instance>> {
        let table = self.table.get_ref();
        let no_rig = || Error::input("its model has no clips", "leave out the clip");
        let find = |name: &tables::ClipName| models[index].animation().ok_or_else(no_rig)?.find_clip(&name.text());
        let clip = table.clip.as_ref().map(find).transpose()?;
        let loops = table.loops.unwrap_or(true);
        let instance = |(number, Copy { transform, offset, speed })| {
            let instance = Instance { model: index, transform, clip, offset, speed, loops };
            crate::scene::checked(models, &instance, number).map(|_| instance)
        };
        (MAX_INSTANCES - room..).zip(self.in_world(all, room)?).map(instance).collect()
    }
}

/// With no table, each model stands once where it is.
pub fn expand(source: Source, placed: &[Placed], models: &[Model]) -> Result<Vec<Instance>> {
    let mut all: Vec<Instance> = (0..models.len()).filter(|_| placed.is_empty()).map(Instance::of).collect();
    let parents: FxHashSet<usize> = placed.iter().filter_map(|entry| entry.parent).collect();
    for (index, entry) in placed.iter().enumerate() {
        let is_parent = parents.contains(&index);
        let made = match entry.model.or((models.len() == 1 && !is_parent).then_some(0)) {
            Some(model) => entry.instances(placed, model, models, MAX_INSTANCES - all.len()),
            None if is_parent => continue,
            None => Err(Error::input("the instance has no model, and is no parent", "name its model")),
        };
        all.extend(source.at(entry.table, made)?);
    }
    Ok(all)
}
