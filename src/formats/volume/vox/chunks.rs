//! The chunks of a .vox file, as they are written there. Unknown ones are skipped.

use std::collections::BTreeMap;

use glam::IVec3;
use rustc_hash::{FxHashMap, FxHashSet};

use super::keys::Keys;
use super::{MAGIC, NOTE_CHUNK};
use crate::formats::io::input::FileInput;
use crate::formats::io::quoted;
use crate::{Error, Result};

pub type Dictionary = BTreeMap<String, String>;

pub struct Model {
    pub size: IVec3,
    /// x, y, z and the palette index.
    pub voxels: Vec<[u8; 4]>,
}

pub enum Node {
    Transform { child: i32, layer: i32, frames: Option<Keys<Dictionary>> },
    Group { children: Vec<i32> },
    Shape { models: Option<Keys<u32>> },
}

#[derive(Default)]
pub struct Document {
    pub models: Vec<Model>,
    /// Each visible node, and `None` for a hidden one.
    pub nodes: FxHashMap<i32, Option<Node>>,
    pub hidden_layers: FxHashSet<i32>,
    /// Entry n is for index n + 1.
    pub colors: Option<Vec<[u8; 4]>>,
    pub materials: FxHashMap<i32, Dictionary>,
    pub note: Option<Vec<u8>>,
    /// The size of the model whose voxels come next.
    size: Option<IVec3>,
}

impl Document {
    pub fn read(input: &mut FileInput) -> Result<Self> {
        let magic: [u8; 4] = input.array()?;
        if magic != MAGIC {
            let cause = format!("the file starts with {}, not with \"VOX \"", quoted(magic));
            return Err(Error::input(cause, "check that it is a MagicaVoxel file").at_offset(0));
        }
        let (_version, id, content, children) = (input.u32()?, input.array()?, input.u32()?, input.u32()?);
        if id != *b"MAIN" {
            return Err(input.damaged("its first chunk is not MAIN"));
        }
        input.skip(content.into())?;
        let mut document = Self::default();
        let end = input.position() + u64::from(children);
        while input.position() < end {
            let (id, content, children) = (input.array()?, input.u32()?, input.u32()?);
            let content_end = input.position() + u64::from(content);
            document.add(id, content, input)?;
            if input.position() > content_end {
                return Err(input.damaged(format_args!("a {} chunk is shorter than its content", quoted(id))));
            }
            input.skip(content_end - input.position() + u64::from(children))?;
        }
        Ok(document)
    }

    fn add(&mut self, id: [u8; 4], length: u32, input: &mut FileInput) -> Result<()> {
        match &id {
            b"SIZE" => self.size = Some(input.ivec3()?),
            b"XYZI" => self.models.push(model(self.size.take(), input)?),
            b"RGBA" => self.colors = Some(input.bytes(4 * 255)?.as_chunks().0.to_vec()),
            b"MATL" => _ = self.materials.insert(input.i32()?, dictionary(input)?),
            b"MATT" => _ = self.materials.insert(input.i32()?, old_material(input)?),
            b"LAYR" => {
                let layer = input.i32()?;
                self.hidden_layers.extend(is_hidden(&dictionary(input)?).then_some(layer));
            }
            b"nTRN" | b"nGRP" | b"nSHP" => {
                let number = input.i32()?;
                let attributes = dictionary(input)?;
                self.nodes.insert(number, Some(node(id, &attributes, input)?).filter(|_| !is_hidden(&attributes)));
            }
            &NOTE_CHUNK => self.note = Some(input.bytes(length.into())?),
            _ => {}
        }
        Ok(())
    }
}

fn model(size: Option<IVec3>, input: &mut FileInput) -> Result<Model> {
    let size = size.ok_or_else(|| input.damaged("a model has no size"))?;
    if size.min_element() < 0 || size.max_element() > 1 << 16 {
        return Err(input.damaged(format_args!("a model's size is {size}")));
    }
    let count = input.u32()?;
    let voxels = input.bytes(4 * u64::from(count))?.as_chunks().0.to_vec();
    match voxels.iter().find(|voxel| (0..3).any(|axis| i32::from(voxel[axis]) >= size[axis])) {
        Some([x, y, z, _]) => {
            Err(input.damaged(format_args!("voxel [{x}, {y}, {z}] lies outside its model of {size}")))
        }
        None => Ok(Model { size, voxels }),
    }
}

fn node(id: [u8; 4], attributes: &Dictionary, input: &mut FileInput) -> Result<Node> {
    let number = |frame: &Dictionary| frame.get("_f").and_then(|number| number.trim().parse().ok()).unwrap_or(0);
    let loops = attributes.get("_loop").is_some_and(|loops| loops == "1");
    Ok(match &id {
        b"nTRN" => {
            let (child, _reserved, layer) = (input.i32()?, input.i32()?, input.i32()?);
            let frames = list(input, |input| dictionary(input).map(|frame| (number(&frame), frame)))?;
            Node::Transform { child, layer, frames: Keys::new(frames, loops) }
        }
        b"nGRP" => Node::Group { children: list(input, FileInput::i32)? },
        _ => {
            let models = list(input, |input| input.u32().and_then(|model| Ok((number(&dictionary(input)?), model))))?;
            Node::Shape { models: Keys::new(models, loops) }
        }
    })
}

/// The list grows as its items are read, so a wrong count allocates nothing.
fn list<T>(input: &mut FileInput, item: impl Fn(&mut FileInput) -> Result<T>) -> Result<Vec<T>> {
    (0..input.u32()?).map(|_| item(input)).collect()
}

fn dictionary(input: &mut FileInput) -> Result<Dictionary> {
    Ok(list(input, |input| Ok((input.text()?, input.text()?)))?.into_iter().collect())
}

fn is_hidden(attributes: &Dictionary) -> bool {
    attributes.get("_hidden").is_some_and(|hidden| hidden == "1")
}

/// A material from before 0.99, in today's words.
fn old_material(input: &mut FileInput) -> Result<Dictionary> {
    let kind = ["_diffuse", "_metal", "_glass", "_emit"].get(input.u32()? as usize).unwrap_or(&"_diffuse");
    Ok([("_type".to_owned(), (*kind).to_owned()), ("_weight".to_owned(), input.f32()?.to_string())].into())
}
