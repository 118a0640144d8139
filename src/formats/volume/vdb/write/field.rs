//! The grids that a volume becomes: their names and their types.

use crate::formats::volume::content::WHOLE_KEY;
use crate::formats::volume::export::Export;
use crate::formats::volume::vdb::HALF_SUFFIX;
use crate::formats::volume::vdb::metadata::Metadata;
use crate::formats::volume::vdb::values::{Element, TYPES};
use crate::volume::Sample;
use crate::{Role, ValueType};

/// What a grid takes of each voxel.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Value,
    Color,
    Vector,
}

pub struct Field {
    pub name: String,
    pub part: Part,
    pub element: Element,
    /// Its floats are stored with 16 bits.
    pub is_half: bool,
}

impl Field {
    pub fn all(export: &Export) -> Vec<Self> {
        let (content, layout) = (export.content(), export.layout());
        let kept: Metadata = content.kept_header("vdb").unwrap_or_default();
        let has_half_colors =
            layout.find(Role::Red).is_some_and(|red| layout.channels()[red].value_type == ValueType::F16);
        let field = |name: &str, part, element: Element, is_half: bool| Self {
            name: name.to_owned(),
            part,
            element,
            is_half: is_half && element.sample().is_float(),
        };
        if let Some(vector) = &content.meaning.vector {
            let element = match content.sample() {
                Sample::F32 => Element::F32,
                Sample::I8 | Sample::I16 | Sample::I32 => Element::I32,
                _ => Element::F64,
            };
            let name = if vector.name.is_empty() { "vector" } else { &vector.name };
            return vec![field(name, Part::Vector, element, has_half_colors || kept.is_half)];
        }
        let element = match (content.sample(), &kept.value_type[..]) {
            _ if content.value.role == Role::Alpha => Element::F32,
            (Sample::U8, "bool") => Element::Bool,
            (Sample::U8, "mask") => Element::Mask,
            (Sample::F32, _) if !content.meaning.extras.contains_key(WHOLE_KEY) => Element::F32,
            (Sample::F64, _) => Element::F64,
            (Sample::U32 | Sample::I64 | Sample::U64, _) => Element::I64,
            _ => Element::I32,
        };
        let name = if content.value.role == Role::Alpha { "density" } else { &content.value.name };
        let value = field(name, Part::Value, element, content.value.value_type == ValueType::F16);
        let color = content.color.map(|_| field("Cd", Part::Color, Element::F32, has_half_colors));
        [value].into_iter().chain(color).collect()
    }

    /// The numbers in one value.
    pub fn width(&self) -> usize {
        if self.part == Part::Value { 1 } else { 3 }
    }

    pub fn tree_name(&self) -> String {
        let known = TYPES.iter().find(|known| (known.element, known.width) == (self.element, self.width()));
        let name = known.expect("every field has a type that is read").name;
        format!("Tree_{name}_5_4_3{}", if self.is_half { HALF_SUFFIX } else { "" })
    }
}
