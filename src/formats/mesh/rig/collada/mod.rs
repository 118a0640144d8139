//! Collada 1.4: its visual scene, controllers and clips.

mod curves;
mod geometry;
mod xml;

use std::path::Path;

use glam::{DAffine3, DQuat, DVec3};
use rustc_hash::{FxHashMap, FxHashSet};

use self::curves::Curve;
use self::xml::{Element, Ids, Source, matrix};
use super::builder::{Builder, MAX_DEPTH, MAX_NODES, Material, Part, Skin, part_name};
use crate::Result;
use crate::formats::io::quoted;
use crate::formats::io::text::read_text;
use crate::formats::mesh::image::Textures;
use crate::mesh::rig::{Node, Tracks};

const TRANSFORMS: [&str; 6] = ["matrix", "translate", "rotate", "scale", "lookat", "skew"];

struct Reader<'a> {
    path: &'a Path,
    ids: Ids<'a>,
    /// What some channel changes.
    animated: FxHashSet<Element<'a>>,
    nodes: Vec<Node>,
    /// Each `<node>` of the scene, and the last of the nodes that its transforms became.
    placed: Vec<(Element<'a>, u32)>,
    /// Each animated transform, and its node.
    transforms: Vec<(Element<'a>, u32)>,
    /// Each source of morph weights, their values, and its first morph target.
    morphs: Vec<(Element<'a>, Vec<f64>, u32)>,
    textures: Textures,
}

pub(super) fn read(path: &Path, builder: &mut Builder) -> Result<()> {
    let text = read_text(path)?;
    let document = xml::parse(&text)?;
    let root = Element(document.root_element());
    let ids: Ids = root.0.descendants().filter_map(|node| Some((node.attribute("id")?, Element(node)))).collect();
    let scene = root.child("scene")?.child("instance_visual_scene")?.link("url", &ids)?;
    builder.rig.up = match root.all("asset").flat_map(|asset| asset.all("up_axis")).next().map(Element::text) {
        Some("X_UP") => Some(DVec3::X),
        Some("Z_UP") => Some(DVec3::Z),
        _ => None,
    };
    let animated = root.below("channel").filter_map(|channel| Some(curves::target(channel, &ids)?.0)).collect();
    let (nodes, placed, transforms, morphs, textures) = Default::default();
    let mut reader = Reader { path, ids, animated, nodes, placed, transforms, morphs, textures };
    scene.all("node").try_for_each(|node| reader.place(node, None, 0))?;
    builder.set_nodes(std::mem::take(&mut reader.nodes))?;
    for (element, node) in reader.placed.clone() {
        for instance in element.all("instance_geometry").chain(element.all("instance_controller")) {
            let part = reader.part(instance.link("url", &reader.ids)?, instance, 0, builder)?;
            let name = part_name(["name", "id"].map(|key| element.get(key).unwrap_or_default()), node as usize);
            builder.add_part(Part { name, node: part.skin.is_none().then_some(node), ..part })?;
        }
    }
    reader.add_clips(root, builder)
}

impl<'a> Reader<'a> {
    /// Each transform that is animated gets a node of its own.
    fn place(&mut self, element: Element<'a>, mut parent: Option<u32>, depth: usize) -> Result<()> {
        if depth > MAX_DEPTH || self.nodes.len() > MAX_NODES {
            return Err(element.fault(format!("is more than {MAX_DEPTH} deep, or one of more than {MAX_NODES}")));
        }
        let mut fixed = Some(DAffine3::IDENTITY);
        for step in element.children().filter(|child| TRANSFORMS.contains(&child.name())) {
            let numbers = step.items()?;
            let transform = curves::transform(step.name(), &numbers);
            let transform = transform.ok_or_else(|| step.fault("is no whole matrix, translate, rotate or scale"))?;
            if self.animated.contains(&step) {
                let [translation, rotation, scale] = curves::parts(step.name(), &numbers);
                let translation = translation.truncate();
                let rotation = DQuat::from_vec4(rotation);
                let scale = scale.truncate();
                self.transforms.push((step, self.nodes.len() as u32));
                self.nodes.push(Node { parent, fixed: fixed.take().unwrap_or_default(), translation, rotation, scale });
                parent = Some(self.nodes.len() as u32 - 1);
            } else {
                fixed = Some(fixed.unwrap_or_default() * transform);
            }
        }
        self.nodes.extend(fixed.map(|fixed| Node::fixed(parent, fixed)));
        let number = self.nodes.len() as u32 - 1;
        self.placed.push((element, number));
        for child in element.all("node").chain(element.all("instance_node")) {
            let child = if child.name() == "node" { child } else { child.link("url", &self.ids)? };
            self.place(child, Some(number), depth + 1)?;
        }
        Ok(())
    }

    /// A `<geometry>`, or a `<controller>` over one.
    fn part(&mut self, shape: Element<'a>, instance: Element<'a>, depth: usize, builder: &mut Builder) -> Result<Part> {
        let Some(control) = shape.all("skin").chain(shape.all("morph")).next().filter(|_| depth < 4) else {
            return geometry::part(shape, &self.ids, |symbol| {
                let bound = instance.below("instance_material").find(|bound| bound.get("symbol") == Some(symbol));
                match bound.and_then(|bound| bound.link("target", &self.ids).ok()) {
                    _ if !builder.wants_paint => Ok(None),
                    Some(definition) => {
                        geometry::material(definition, &self.ids, (self.path, &mut self.textures), builder).map(Some)
                    }
                    None => Ok(Some(Material::PLAIN)),
                }
            });
        };
        let mut part = self.part(control.link("source", &self.ids)?, instance, depth + 1, builder)?;
        match control.name() {
            "skin" => self.add_skin(control, instance, &mut part)?,
            _ => self.add_morphs(control, &mut part, builder)?,
        }
        Ok(part)
    }

    fn add_morphs(&mut self, morph: Element<'a>, part: &mut Part, builder: &mut Builder) -> Result<()> {
        let targets = morph.child("targets")?;
        let first = builder.rig.morphs.len() as u32;
        let names: Vec<String> = targets.source_for("MORPH_TARGET", &self.ids)?.items;
        let mut weights: Vec<f64> = targets.source_for("MORPH_WEIGHT", &self.ids)?.items;
        weights.resize(names.len(), 0.0);
        for (name, &weight) in names.iter().zip(&weights) {
            let positions = self.ids.get(&**name).map(|&target| geometry::positions(target, &self.ids)).transpose()?;
            let positions = positions.filter(|positions| positions.len() == part.points.len());
            let positions =
                positions.ok_or_else(|| targets.fault(format!("names {}, which does not fit", quoted(name))))?;
            let number = builder.add_morph(weight);
            let base = f64::from(morph.get("method") != Some("RELATIVE"));
            builder.count(positions.len())?;
            part.points
                .iter_mut()
                .zip(positions)
                .for_each(|(point, at)| point.morph_deltas.push((number, at - point.rest * base)));
        }
        let source = targets.input("MORPH_WEIGHT").and_then(|input| input.link("source", &self.ids).ok());
        self.morphs.extend(source.map(|source| (source, weights, first)));
        Ok(())
    }

    fn add_skin(&self, skin: Element<'a>, instance: Element<'a>, part: &mut Part) -> Result<()> {
        let shape = skin.all("bind_shape_matrix").next().map(Element::items).transpose()?;
        let bind_from_mesh = shape.and_then(|rows| matrix(&rows)).unwrap_or_default();
        let (list, weighted) = (skin.child("joints")?, skin.child("vertex_weights")?);
        let names: Vec<String> = list.source_for("JOINT", &self.ids)?.items;
        let inverses: Source<f64> = list.source_for("INV_BIND_MATRIX", &self.ids)?;
        let nodes = self.joint_nodes(instance);
        let joint = |(index, name): (usize, &String)| {
            let found = nodes.get(&**name).zip(inverses.items.get(16 * index..).and_then(matrix));
            let found = found.map(|(&node, joint_from_bind)| (node, joint_from_bind * bind_from_mesh));
            found.ok_or_else(|| list.fault(format!("names {}, which has no node or no matrix", quoted(name))))
        };
        part.skin = Some(Skin { joints: names.iter().enumerate().map(joint).collect::<Result<_>>()?, bind_from_mesh });

        let weights: Vec<f64> = weighted.source_for("WEIGHT", &self.ids)?.items;
        let [joint, weight] = ["JOINT", "WEIGHT"].map(|name| weighted.input(name).map_or(0, Element::offset));
        let counts: Vec<u32> = weighted.child("vcount")?.items()?;
        let indices: Vec<i64> = weighted.child("v")?.items()?;
        let mut pairs = indices.chunks_exact(weighted.index_width());
        for (point, count) in part.points.iter_mut().zip(counts) {
            for _ in 0..count {
                let pair = pairs.next().and_then(|pair| Some((pair[joint], *weights.get(pair[weight] as usize)?)));
                let (joint, weight) = pair.ok_or_else(|| weighted.fault("has too few weights"))?;
                // Joint −1 is the bind shape itself.
                point.joint_weights.extend(u32::try_from(joint).ok().map(|joint| (joint, weight)));
            }
        }
        Ok(())
    }

    /// Nodes by any of their names. A sid under one of the instance's skeletons comes first.
    fn joint_nodes(&self, instance: Element<'a>) -> FxHashMap<&'a str, u32> {
        let roots = instance.all("skeleton").filter_map(|root| self.ids.get(root.text().trim_start_matches('#')));
        let roots: FxHashSet<Element> = roots.copied().collect();
        let is_own = |element: &Element| element.0.ancestors().any(|above| roots.contains(&Element(above)));
        let named = |attribute| {
            self.placed.iter().filter_map(move |&(element, node)| Some((element, element.get(attribute)?, node)))
        };
        let all =
            named("name").chain(named("sid")).chain(named("id")).chain(named("sid").filter(|entry| is_own(&entry.0)));
        all.map(|(_, name, node)| (name, node)).collect()
    }

    /// With no list of clips, all the animations make one.
    fn add_clips(&self, root: Element<'a>, builder: &mut Builder) -> Result<()> {
        for clip in root.below("animation_clip") {
            let animations = clip.all("instance_animation").map(|instance| instance.link("url", &self.ids));
            let tracks = self.tracks(&animations.collect::<Result<Vec<_>>>()?)?;
            let span = clip.number("end").map(|end| [clip.number("start").unwrap_or(0.0), end]);
            builder.add_clip(clip.get("name").or(clip.get("id")).unwrap_or_default(), span, tracks)?;
        }
        if builder.rig.clips.is_empty() && !self.animated.is_empty() {
            builder.add_clip("", None, self.tracks(&[root])?)?;
        }
        Ok(())
    }

    fn tracks(&self, animations: &[Element<'a>]) -> Result<Tracks> {
        let mut curves = FxHashMap::<Element, Vec<Curve>>::default();
        let mut tracks = Tracks::default();
        for channel in animations.iter().flat_map(|animation| animation.below("channel")) {
            let Some((element, first)) = curves::target(channel, &self.ids) else { continue };
            curves.entry(element).or_default().push(Curve::read(channel, first, &self.ids)?);
        }
        for (element, node) in self.transforms.iter().filter(|(element, _)| curves.contains_key(element)) {
            tracks.extend(curves::node_tracks(*element, &curves[element], *node)?);
        }
        for (source, resting, first) in self.morphs.iter().filter(|(source, ..)| curves.contains_key(source)) {
            tracks.extend(curves::morph_tracks(&curves[source], resting, *first)?);
        }
        Ok(tracks)
    }
}
