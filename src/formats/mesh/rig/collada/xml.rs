//! Collada's elements, links and sources. Every error names its line.

use std::str::FromStr;

use glam::{DAffine3, DMat4};
use roxmltree::{Document, Node, NodeId};
use rustc_hash::FxHashMap;

use crate::formats::io::quoted;
use crate::formats::mesh::rig::broken;
use crate::formats::mesh::rig::budget::MAX_DEPTH;
use crate::{Error, Result};

pub fn parse(text: &str) -> Result<Document<'_>> {
    // The parser recurses.
    let steps = text.split('<').skip(1).map(|tag| match tag.as_bytes() {
        [b'/', ..] => -1,
        [b'?' | b'!', ..] => 0,
        _ => i64::from(!tag.split('>').next().is_some_and(|inside| inside.ends_with('/'))),
    });
    if steps
        .scan(0, |depth: &mut i64, step| Some(std::mem::replace(depth, *depth + step)))
        .any(|at| at > MAX_DEPTH as i64)
    {
        return Err(broken(format!("its elements are nested more than {MAX_DEPTH} deep")));
    }
    Document::parse(text).map_err(|error| broken(format!("it is no whole XML file: {error}")))
}

/// Elements by their ids. Those should be unique, but exporters give a node its mesh's, or all meshes' sources one.
pub struct Ids<'a> {
    by_kind: FxHashMap<(&'a str, &'a str), Element<'a>>,
    /// The sources, by their parents.
    sources: FxHashMap<(NodeId, &'a str), Element<'a>>,
}

impl<'a> Ids<'a> {
    pub fn new(root: Element<'a>) -> Self {
        let all = root.0.descendants().map(Element).filter_map(|it| Some(((it.name(), it.get("id")?), it)));
        let sources = root.below("source").filter_map(|it| Some(((it.0.parent()?.id(), it.get("id")?), it)));
        Self { by_kind: all.collect(), sources: sources.collect() }
    }

    /// An element of the first of these kinds that has the id.
    pub fn find(&self, id: &str, kinds: &[&str]) -> Option<Element<'a>> {
        let by_kind: &FxHashMap<(&str, &str), Element<'a>> = &self.by_kind;
        kinds.iter().find_map(|&kind| by_kind.get(&(kind, id)).copied())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Element<'a>(pub Node<'a, 'a>);

/// A `<source>`: its items, `stride` to an element.
pub struct Source<T> {
    pub items: Vec<T>,
    pub stride: usize,
}

impl<T> Source<T> {
    pub fn get(&self, index: usize) -> Option<&[T]> {
        self.items.chunks_exact(self.stride).nth(index)
    }
}

pub fn matrix(rows: &[f64]) -> Option<DAffine3> {
    rows.first_chunk().map(|rows| DAffine3::from_mat4(DMat4::from_cols_array(rows).transpose()))
}

impl<'a> Element<'a> {
    pub fn name(self) -> &'a str {
        self.0.tag_name().name()
    }

    pub fn get(self, attribute: &str) -> Option<&'a str> {
        self.0.attribute(attribute)
    }

    pub fn text(self) -> &'a str {
        self.0.text().unwrap_or_default().trim()
    }

    /// As it stands in the file, with its tags.
    pub fn markup(self) -> &'a str {
        &self.0.document().input_text()[self.0.range()]
    }

    pub fn fault(self, cause: impl std::fmt::Display) -> Error {
        let line = self.0.document().text_pos_at(self.0.range().start).row;
        broken(format!("<{}> {cause}", self.name())).at_line(line as usize)
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.0.children().filter(Node::is_element).map(Self)
    }

    pub fn all(self, name: &'static str) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.name() == name)
    }

    /// At any depth.
    pub fn below(self, name: &'static str) -> impl Iterator<Item = Self> {
        self.0.descendants().map(Self).filter(move |element| element.name() == name)
    }

    pub fn child(self, name: &'static str) -> Result<Self> {
        self.all(name).next().ok_or_else(|| self.fault(format!("has no <{name}>")))
    }

    pub fn input(self, semantic: &str) -> Option<Self> {
        self.all("input").find(|input| input.get("semantic") == Some(semantic))
    }

    pub fn number<T: FromStr>(self, attribute: &str) -> Option<T> {
        self.get(attribute)?.trim().replace(',', ".").parse().ok()
    }

    pub fn items<T: FromStr>(self) -> Result<Vec<T>> {
        let item = |word: &str| {
            let parsed = word.parse().or_else(|_| word.replace(',', ".").parse());
            parsed.map_err(|_| self.fault(format!("holds {}, which is no such number", quoted(word))))
        };
        self.text().split_ascii_whitespace().map(item).collect()
    }

    /// The element of one of some kinds that the URL in an attribute names. Other files are not followed.
    pub fn link(self, attribute: &str, kinds: &[&str], ids: &Ids<'a>) -> Result<Self> {
        let url = self.get(attribute).unwrap_or_default();
        let found = ids.find(url.strip_prefix('#').unwrap_or(url), kinds);
        found.ok_or_else(|| self.fault(format!("names {}, which is not in this file", quoted(url))))
    }

    /// The `<source>` that this `<input>` names. One beside its parent comes first.
    pub fn source_element(self, ids: &Ids<'a>) -> Result<Self> {
        let id = self.get("source").unwrap_or_default().trim_start_matches('#');
        let beside = self.0.ancestors().nth(2).and_then(|scope| ids.sources.get(&(scope.id(), id)));
        beside.copied().map_or_else(|| self.link("source", &["source"], ids), Ok)
    }

    /// The items of that source.
    pub fn source<T: FromStr>(self, ids: &Ids<'a>) -> Result<Source<T>> {
        let source = self.source_element(ids)?;
        let array = source.children().find(|child| child.name().ends_with("_array"));
        let array = array.ok_or_else(|| source.fault("has no array"))?;
        let number = |name| source.below("accessor").next().and_then(|accessor| accessor.number::<usize>(name));
        let mut items = array.items()?;
        items.drain(..number("offset").unwrap_or(0).min(items.len()));
        Ok(Source { items, stride: number("stride").unwrap_or(1).max(1) })
    }

    /// The source of this element's input for something.
    pub fn source_for<T: FromStr>(self, semantic: &str, ids: &Ids<'a>) -> Result<Source<T>> {
        self.input(semantic).ok_or_else(|| self.fault(format!("has no {semantic} input")))?.source(ids)
    }

    /// How many indices each corner or weight has.
    pub fn index_width(self) -> usize {
        1 + self.all("input").filter_map(|input| input.number::<u8>("offset")).max().map_or(0, usize::from)
    }

    pub fn offset(self) -> usize {
        self.number::<u8>("offset").map_or(0, usize::from)
    }
}
