//! Finding a model's parts by name, and hiding them.

use std::sync::Arc;

use super::Model;
use super::visibility::{Part, Visibility};
use crate::cage::Cage;
use crate::options::nearest;
use crate::{Animation, Error, Result};

/// Labels up to this size are exact in a channel.
const MAX_EXACT_LABEL: i64 = 1 << 24;
/// An error lists at most this many parts.
const MAX_LISTED: usize = 24;

impl Model {
    /// Its rig's meshes and then its labels, whether they show or not. A model that is mapped by UVs has none.
    ///
    /// # Errors
    /// The volume could not be read.
    pub fn parts(&self) -> Result<Vec<Part>> {
        if self.deformer.as_ref().is_some_and(|deformer| deformer.tiling.is_some()) {
            return Ok(Vec::new());
        }
        let Visibility { with_all_labels, labels, .. } = &self.visibility;
        let labels = match labels.get() {
            Some(labels) => labels,
            None => {
                with_all_labels.as_ref().unwrap_or(&self.volume).parts().map(|found| labels.get_or_init(|| found))?
            }
        };
        let meshes = self.animation().into_iter().flat_map(Animation::parts);
        Ok(meshes.map(|name| Part { name: name.clone(), label: None }).chain(labels.iter().cloned()).collect())
    }

    /// The parts that a text names, with commas between them. A label may be named by its number.
    ///
    /// # Errors
    /// A name is unknown, or the volume could not be read.
    pub fn find_parts(&self, names: &str) -> Result<Vec<Part>> {
        let all = self.parts()?;
        let words: Vec<&str> = names.split(',').collect();
        let mut found = Vec::new();
        let mut first = 0;
        while first < words.len() {
            // A name may have commas of its own.
            let named = |end: usize| Some((end, parts_named(&all, words[first..end].join(",").trim())?));
            match (first + 1..=words.len()).rev().find_map(named) {
                Some((end, parts)) => {
                    found.extend(parts);
                    first = end;
                }
                None => return Err(unknown(&all, words[first].trim())),
            }
        }
        Ok(found)
    }

    /// Those of its parts that are left out of its pictures, shadows and exports.
    pub fn hidden(&self) -> &[Part] {
        &self.visibility.hidden
    }

    /// The model with just these of its parts hidden. Its bounds stay, and its cage is fitted to what shows.
    ///
    /// # Errors
    /// The volume could not be read, or a label is above 2²⁴.
    pub fn with_hidden(&self, hidden: &[Part]) -> Result<Self> {
        let hidden: Vec<Part> = self.parts()?.into_iter().filter(|part| hidden.contains(part)).collect();
        if hidden == self.visibility.hidden {
            return Ok(self.clone());
        }
        if hidden.iter().any(|part| part.label.is_none()) {
            self.volume.check_is_still("hide a rig's meshes only in a volume that has one")?;
        }
        let mut model = self.without_labels(&Vec::from_iter(hidden.iter().filter_map(|part| part.label)))?;
        if let Some(deformer) = &mut model.deformer {
            let is_hidden = |name: &String| hidden.iter().any(|part| part.label.is_none() && part.name == *name);
            let meshes = (0..).zip(deformer.animation.parts()).filter(|(_, name)| is_hidden(name));
            deformer.animation =
                Arc::new((*deformer.animation).clone().with_hidden(meshes.map(|(at, _)| at).collect()));
            deformer.cage = Arc::new(Cage::new(&model.volume, &deformer.animation, deformer.recipe)?.0);
        }
        model.visibility.hidden = hidden;
        Ok(model)
    }

    /// Its cage is yet to be fitted.
    fn without_labels(&self, labels: &[i64]) -> Result<Self> {
        if labels.iter().any(|label| label.abs() >= MAX_EXACT_LABEL) {
            let cause = format!("labels from {MAX_EXACT_LABEL} on cannot be hidden one by one");
            return Err(Error::input(cause, "number the labels from 1"));
        }
        let whole = match &self.visibility.with_all_labels {
            Some(whole) => whole.with_appearance(self.volume.appearance())?,
            None if labels.is_empty() => return Ok(self.clone()),
            None => self.own_volume()?,
        };
        let shown = whole.without_labels(labels)?;
        let unmoved = self.unmoved.is_some().then(|| shown.clone());
        let volume = if unmoved.is_some() { shown.moved(self.mesh_from_volume)? } else { shown };
        let visibility =
            Visibility { with_all_labels: (!labels.is_empty()).then_some(whole), ..self.visibility.clone() };
        Ok(Self { volume, unmoved, visibility, ..self.clone() })
    }
}

/// A number goes before a name, and several labels may share a name.
fn parts_named(all: &[Part], name: &str) -> Option<Vec<Part>> {
    let matching = |test: &dyn Fn(&Part) -> bool| Vec::from_iter(all.iter().filter(|part| test(part)).cloned());
    [matching(&|part| part.key() == name), matching(&|part| part.name == name)]
        .into_iter()
        .find(|found| !found.is_empty())
}

fn unknown(all: &[Part], name: &str) -> Error {
    let names = || all.iter().map(|part| part.name.as_str());
    let remedy = match nearest(name, names()).filter(|_| name.parse::<i64>().is_err()) {
        _ if all.is_empty() => {
            "name none, as only rigs and label maps have parts; for values, give `look: labels`".into()
        }
        Some(other) => format!("write {other:?}"),
        None => {
            let more = if all.len() > MAX_LISTED { ", and the others that the command info lists" } else { "" };
            format!("choose from {}{more}", Vec::from_iter(names().take(MAX_LISTED)).join(", "))
        }
    };
    Error::input(format!("there is no part {name:?}"), remedy)
}
