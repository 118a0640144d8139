//! Collada's visual scene as the nodes of a rig.

use glam::{DAffine3, DQuat};
use rustc_hash::{FxHashMap, FxHashSet};

use super::transform::{TRANSFORMS, parts, transform};
use super::xml::{Element, Ids};
use crate::Result;
use crate::formats::mesh::rig::budget::{MAX_DEPTH, MAX_NODES};
use crate::mesh::rig::Node;

#[derive(Default)]
pub struct Scene<'a> {
    pub nodes: Vec<Node>,
    /// Each `<node>` that shows, and the last of the nodes that its transforms became.
    pub shown: Vec<(Element<'a>, u32)>,
    /// The same for those that are hidden.
    pub hidden: Vec<(Element<'a>, u32)>,
    /// The nodes of each animated transform.
    pub transforms: FxHashMap<Element<'a>, Vec<u32>>,
    numbers: FxHashMap<Element<'a>, u32>,
    /// By their ids, or else their sids, or else their names.
    named: FxHashMap<&'a str, u32>,
}

impl<'a> Scene<'a> {
    /// `animated` is what some channel changes.
    pub fn read(scene: Element<'a>, animated: &FxHashSet<Element<'a>>, ids: &Ids<'a>) -> Result<Self> {
        let mut read = Self::default();
        scene.all("node").try_for_each(|node| read.place(node, None, 0, true, animated, ids))?;
        for attribute in ["name", "sid", "id"] {
            let all = read.hidden.iter().chain(&read.shown);
            read.named.extend(all.filter_map(|&(element, node)| Some((element.get(attribute)?, node))));
        }
        Ok(read)
    }

    fn place(
        &mut self,
        element: Element<'a>,
        parent: Option<u32>,
        depth: usize,
        is_parent_shown: bool,
        animated: &FxHashSet<Element<'a>>,
        ids: &Ids<'a>,
    ) -> Result<()> {
        if depth > MAX_DEPTH || self.nodes.len() > MAX_NODES {
            return Err(element.fault(format!("is more than {MAX_DEPTH} deep, or one of more than {MAX_NODES}")));
        }
        let number = self.add_transforms(element, parent, animated)?;
        let is_shown = is_parent_shown && !is_hidden(element);
        if is_shown { &mut self.shown } else { &mut self.hidden }.push((element, number));
        self.numbers.insert(element, number);
        for child in element.all("node").chain(element.all("instance_node")) {
            let child = if child.name() == "node" { child } else { child.link("url", &["node"], ids)? };
            self.place(child, Some(number), depth + 1, is_shown, animated, ids)?;
        }
        Ok(())
    }

    /// Each that is animated gets a node of its own. Returns the last node.
    fn add_transforms(
        &mut self,
        element: Element<'a>,
        mut parent: Option<u32>,
        animated: &FxHashSet<Element<'a>>,
    ) -> Result<u32> {
        let mut fixed = Some(DAffine3::IDENTITY);
        for step in element.children().filter(|child| TRANSFORMS.contains(&child.name())) {
            let numbers = step.items()?;
            let transform = transform(step.name(), &numbers).ok_or_else(|| step.fault("has too few numbers"))?;
            if animated.contains(&step) {
                let [translation, rotation, scale] = parts(step.name(), &numbers);
                let translation = translation.truncate();
                let rotation = DQuat::from_vec4(rotation);
                let scale = scale.truncate();
                self.transforms.entry(step).or_default().push(self.nodes.len() as u32);
                self.nodes.push(Node { parent, fixed: fixed.take().unwrap_or_default(), translation, rotation, scale });
                parent = Some(self.nodes.len() as u32 - 1);
            } else {
                fixed = Some(fixed.unwrap_or_default() * transform);
            }
        }
        self.nodes.extend(fixed.map(|fixed| Node::fixed(parent, fixed)));
        Ok(self.nodes.len() as u32 - 1)
    }

    /// Finds the node of a joint by any of its names. A sid under one of the instance's skeletons comes first.
    pub fn joint_finder(&self, instance: Element<'a>, ids: &Ids<'a>) -> impl Fn(&str) -> Option<u32> {
        let roots =
            instance.all("skeleton").filter_map(|root| ids.find(root.text().trim_start_matches('#'), &["node"]));
        let below = roots.flat_map(|root| root.below("node"));
        let own: FxHashMap<_, _> = below.filter_map(|node| node.get("sid").zip(self.numbers.get(&node))).collect();
        move |name| own.get(name).copied().or(self.named.get(name)).copied()
    }
}

/// The exporters of Maya and 3ds Max hide a node by an extra.
fn is_hidden(node: Element) -> bool {
    let is_off = |visibility: Element| visibility.text() == "false" || visibility.text().parse() == Ok(0.0);
    node.all("extra").flat_map(|extra| extra.below("visibility")).any(is_off)
}
