//! Collada's elements, links and sources. Every error names its line.

use std::str::FromStr;

use glam::{DAffine3, DMat4};
use roxmltree::{Document, Node};
use rustc_hash::FxHashMap;

use crate::formats::io::quoted;
use crate::formats::mesh::rig::broken;
use crate::formats::mesh::rig::builder::MAX_DEPTH;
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

/// Elements by their ids.
pub type Ids<'a> = FxHashMap<&'a str, Element<'a>>;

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
        self.get(attribute)?.trim().parse().ok()
    }

    pub fn items<T: FromStr>(self) -> Result<Vec<T>> {
        let item = |word: &str| {
            let parsed = word.parse().or_else(|_| word.replace(',', ".").parse());
            parsed.map_err(|_| self.fault(format!("holds {}, which is no such number", quoted(word))))
        };
        self.text().split_ascii_whitespace().map(item).collect()
    }

    /// What the URL in an attribute names. Other files are not followed.
    pub fn link(self, attribute: &str, ids: &Ids<'a>) -> Result<Self> {
        let url = self.get(attribute).unwrap_or_default();
        let found = ids.get(url.strip_prefix('#').unwrap_or(url));
        found.copied().ok_or_else(|| self.fault(format!("names {}, which is not in this file", quoted(url))))
    }

    /// The source that this `<input>` names.
    pub fn source<T: FromStr>(self, ids: &Ids<'a>) -> Result<Source<T>> {
        let source = self.link("source", ids)?;
        let array = source.children().find(|child| child.name().ends_with("_array"));
        let array = array.ok_or_else(|| source.fault("has no array"))?;
        let stride = source.below("accessor").next().and_then(|accessor| accessor.number("stride"));
        Ok(Source { items: array.items()?, stride: stride.unwrap_or(1).max(1) })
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
