//! Collada 1.4 and 1.5: its visual scene, controllers and clips.

mod controller;
mod curves;
mod geometry;
mod material;
mod scene;
mod transform;
mod xml;

use std::collections::hash_map::Entry;
use std::path::Path;

use glam::DVec3;
use rustc_hash::FxHashMap;

use self::controller::Morphs;
use self::curves::Curve;
use self::material::Materials;
use self::scene::Scene;
use self::transform::TRANSFORMS;
use self::xml::{Element, Ids};
use super::all_hidden;
use super::budget::Budget;
use super::builder::Builder;
use super::part::{Part, Placement, Skin, part_name};
use crate::Result;
use crate::formats::io::quoted;
use crate::formats::io::text::read_text;
use crate::mesh::rig::Tracks;

/// A controller may lie over another, but not more than this many.
const MAX_CONTROLLERS: usize = 4;

struct Reader<'a> {
    ids: Ids<'a>,
    scene: Scene<'a>,
    materials: Materials<'a>,
    /// By the sources of their weights.
    morphs: FxHashMap<Element<'a>, Vec<Morphs>>,
}

pub(super) fn read(path: &Path, builder: &mut Builder) -> Result<()> {
    let text = read_text(path)?;
    builder.budget = Budget::for_bytes(text.len());
    let document = xml::parse(&text)?;
    let root = Element(document.root_element());
    let ids = Ids::new(root);
    builder.rig.up = match root.all("asset").flat_map(|asset| asset.all("up_axis")).next().map(Element::text) {
        Some("X_UP") => Some(DVec3::X),
        Some("Z_UP") => Some(DVec3::Z),
        _ => None,
    };
    let scene = match root.all("scene").flat_map(|scene| scene.all("instance_visual_scene")).next() {
        Some(instance) => instance.link("url", &["visual_scene"], &ids)?,
        None => root.child("library_visual_scenes")?.child("visual_scene")?,
    };
    let animated = root.below("channel").filter_map(|channel| Some(curves::target(channel, &ids)?.0)).collect();
    let mut scene = Scene::read(scene, &animated, &ids)?;
    builder.set_nodes(std::mem::take(&mut scene.nodes))?;
    let mut reader = Reader { ids, scene, materials: Materials::new(path), morphs: FxHashMap::default() };
    reader.add_meshes(builder)?;
    if builder.wants_clips() {
        reader.add_clips(root, !animated.is_empty(), builder)?;
    }
    Ok(())
}

/// Those of meshes in a `<node>`.
fn instances(node: Element) -> impl Iterator<Item = Element> {
    node.all("instance_geometry").chain(node.all("instance_controller"))
}

impl<'a> Reader<'a> {
    /// Instances that say the same are read once, and all are counted before any is copied.
    fn add_meshes(&mut self, builder: &mut Builder) -> Result<()> {
        let (mut known, mut parts, mut uses) = (FxHashMap::default(), Vec::new(), Vec::new());
        let mut size = 0;
        for (element, node) in self.scene.shown.clone() {
            for instance in instances(element) {
                let kind = instance.name().trim_start_matches("instance_");
                let shape = instance.link("url", &[kind, "geometry", "controller"], &self.ids)?;
                let index = match known.entry((shape, Vec::from_iter(instance.children().map(Element::markup)))) {
                    Entry::Occupied(entry) => *entry.get(),
                    Entry::Vacant(entry) => {
                        parts.push(self.part(shape, instance, 0, builder)?);
                        *entry.insert(parts.len() - 1)
                    }
                };
                size += parts[index].0.size(parts[index].1.as_ref());
                builder.budget.check(size)?;
                uses.push((element, node, index));
            }
        }
        if uses.is_empty() && self.scene.hidden.iter().any(|&(element, _)| instances(element).next().is_some()) {
            return Err(all_hidden());
        }
        uses.into_iter().try_for_each(|(element, node, index)| {
            let (part, skin) = &parts[index];
            let name = &part_name(["name", "id"].map(|key| element.get(key).unwrap_or_default()), node as usize);
            builder.add_part(part, Placement { name, node: skin.is_none().then_some(node), skin: skin.as_ref() })
        })
    }

    /// A `<geometry>`, or a `<controller>` over one.
    fn part(
        &mut self,
        shape: Element<'a>,
        instance: Element<'a>,
        depth: usize,
        builder: &mut Builder,
    ) -> Result<(Part, Option<Skin>)> {
        if shape.name() == "geometry" {
            return Ok((geometry::part(shape, instance, &self.ids, &mut self.materials, builder)?, None));
        }
        let control = shape.all("skin").chain(shape.all("morph")).next().filter(|_| depth < MAX_CONTROLLERS);
        let control = control.ok_or_else(|| shape.fault("leads to no geometry"))?;
        let source = control.link("source", &["geometry", "controller"], &self.ids)?;
        let (mut part, mut skin) = self.part(source, instance, depth + 1, builder)?;
        if control.name() == "skin" {
            let find = self.scene.joint_finder(instance, &self.ids);
            skin = Some(controller::skin(control, find, &self.ids, &mut part)?);
        } else {
            let (source, morphs) = controller::morphs(control, &self.ids, &mut part, builder)?;
            self.morphs.entry(source).or_default().push(morphs);
        }
        Ok((part, skin))
    }

    /// With no list of clips, all the animations make one.
    fn add_clips(&self, root: Element<'a>, is_animated: bool, builder: &mut Builder) -> Result<()> {
        self.name_unread_channel(root, builder);
        if curves::any_extrapolates(root) {
            builder.skip_motion("its curves hold beyond their keys, and do not cycle; export them sampled");
        }
        builder.expect_clips(root.below("animation_clip").count())?;
        for clip in root.below("animation_clip") {
            let animations = clip.all("instance_animation").map(|it| it.link("url", &["animation"], &self.ids));
            let tracks = self.tracks(&animations.collect::<Result<Vec<_>>>()?, builder)?;
            let span = clip.number("end").map(|end| [clip.number("start").unwrap_or(0.0), end]);
            builder.add_clip(clip.get("name").or(clip.get("id")).unwrap_or_default(), span, tracks);
        }
        if builder.rig.clips.is_empty() && is_animated {
            let tracks = self.tracks(&[root], builder)?;
            builder.add_clip("", None, tracks);
        }
        Ok(())
    }

    /// The first that changes something other than a transform, a morph, a camera or a light.
    fn name_unread_channel(&self, root: Element<'a>, builder: &mut Builder) {
        let is_read = |target: Element| TRANSFORMS.contains(&target.name()) || self.morphs.contains_key(&target);
        let unread = root.below("channel").filter(|&it| !curves::target(it, &self.ids).is_some_and(|it| is_read(it.0)));
        let is_harmless =
            |path: &str| self.ids.find(path.split('/').next().unwrap_or(path), &["camera", "light"]).is_some();
        if let Some(path) = unread.filter_map(|channel| channel.get("target")).find(|path| !is_harmless(path)) {
            let path = quoted(path);
            builder.skip_motion(format!("the keys of {path} and its like are not read; animate transforms or morphs"));
        }
    }

    fn tracks(&self, animations: &[Element<'a>], builder: &mut Builder) -> Result<Tracks> {
        let mut curves = FxHashMap::<Element, Vec<Curve>>::default();
        for channel in animations.iter().flat_map(|animation| animation.below("channel")) {
            builder.budget.spend(1)?;
            let Some((element, first)) = curves::target(channel, &self.ids) else { continue };
            if self.scene.transforms.contains_key(&element) || self.morphs.contains_key(&element) {
                curves.entry(element).or_default().push(Curve::read(channel, first, &self.ids, builder)?);
            }
        }
        let mut tracks = Tracks::default();
        for (element, curves) in &curves {
            if let Some(nodes) = self.scene.transforms.get(element) {
                tracks.extend(curves::node_tracks(*element, curves, nodes, builder)?);
            }
            for Morphs { first, weights } in self.morphs.get(element).into_iter().flatten() {
                tracks.extend(curves::morph_tracks(curves, weights, *first, builder)?);
            }
        }
        Ok(tracks)
    }
}
