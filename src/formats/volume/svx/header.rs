//! The header: a list of tagged sections. A section with an unknown tag is skipped, and so is whatever
//! follows the known fields of a section.

use std::ops::Add;

use glam::{DAffine3, U64Vec3, UVec3};

use super::block::{Block, Fields, encode_record};
use super::channels::{self, StoredChannel};
use super::damaged;
use crate::volume::{MAX_CHANNELS, Meaning, Tally, contours};
use crate::{Census, Channel, Layout, Result, Role};

type Tag = [u8; 4];

const GRID: Tag = *b"grid";
const CHANNELS: Tag = *b"chan";
const TREE: Tag = *b"tree";
const TOTALS: Tag = *b"sums";
const MEANING: Tag = *b"mean";

/// What a bake counts on its way, so that nobody has to read the file through for it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Totals {
    pub tally: Tally,
    pub bricks: u64,
    /// Uncompressed.
    pub brick_bytes: u64,
}

impl Add for Totals {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            tally: self.tally + other.tally,
            bricks: self.bricks + other.bricks,
            brick_bytes: self.brick_bytes + other.brick_bytes,
        }
    }
}

/// What a header says.
pub(super) struct Header {
    /// With the channels that this release knows.
    pub layout: Layout,
    pub channels: Vec<StoredChannel>,
    /// The index of the page that holds the root.
    pub top: Block,
    pub census: Option<Census>,
    /// The same file as the volume of its exact numbers, if it has any.
    pub exact: Option<Box<Header>>,
    /// And as that of its contours.
    pub contours: Option<Box<Header>>,
}

pub(super) fn encode(layout: &Layout, top: Block, totals: Totals) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut section = |tag: Tag, fill: &dyn Fn(&mut Vec<u8>)| {
        bytes.extend(tag);
        encode_record(&mut bytes, fill);
    };
    section(GRID, &|bytes| {
        bytes.extend(layout.size().to_array().into_iter().flat_map(u32::to_le_bytes));
        bytes.extend(layout.world_from_index().to_cols_array().into_iter().flat_map(f64::to_le_bytes));
    });
    section(CHANNELS, &|bytes| channels::encode(layout.channels(), bytes));
    section(TREE, &|bytes| top.encode(bytes));
    let Totals { tally: Tally { voxels, index_sum: sum }, bricks, brick_bytes } = totals;
    let sums = [voxels, sum.x, sum.y, sum.z, bricks, brick_bytes];
    section(TOTALS, &|bytes| bytes.extend(sums.into_iter().flat_map(u64::to_le_bytes)));
    if **layout.meaning() != Meaning::default() {
        let json = serde_json::to_vec(&**layout.meaning()).expect("every key of a meaning is text");
        section(MEANING, &|bytes| encode_record(bytes, |text| text.extend(&json)));
    }
    bytes
}

pub(super) fn decode(bytes: &[u8], offset: u64) -> Result<Header> {
    let find = |tag| find_section(Fields::new(bytes, offset), tag);
    let require = |tag: Tag| {
        find(tag)?.ok_or_else(|| damaged(format_args!("the header has no section `{}`", tag.escape_ascii()), offset))
    };
    let all = channels::decode(require(CHANNELS)?)?;
    let only = |belongs: fn(Role) -> bool| -> Vec<StoredChannel> {
        let known = |stored: &StoredChannel| stored.known.clone().filter(|channel| belongs(channel.role));
        all.iter().map(|stored| StoredChannel { known: known(stored), ..stored.clone() }).collect()
    };
    let channels = only(|role| !role.is_hidden());
    let meaning = find(MEANING)?.map(decode_meaning).transpose()?.unwrap_or_default();
    let layout = decode_layout(require(GRID)?, &channels)?.with_meaning(meaning);
    let census = find(TOTALS)?.map(|fields| decode_census(fields, &layout)).transpose()?;
    let top = require(TREE)?.block()?;
    let beside = |channels: Vec<StoredChannel>| {
        let layout = layout.with_channels(known(&channels));
        Box::new(Header { layout, channels, top, census: None, exact: None, contours: None })
    };
    let room = MAX_CHANNELS.saturating_sub(layout.channels().len());
    let exact = Some(beside(only(|role| role == Role::Exact)));
    let exact = exact.filter(|exact| (1..=room).contains(&exact.layout.channels().len()));
    let contours = Some(beside(only(|role| matches!(role, Role::Distance | Role::Normal))));
    let contours = contours.filter(|contours| room >= 3 && contours.layout == contours::layout(&layout));
    Ok(Header { layout, channels, top, census, exact, contours })
}

fn known(channels: &[StoredChannel]) -> Vec<Channel> {
    channels.iter().filter_map(|channel| channel.known.clone()).collect()
}

/// The first section with a tag.
fn find_section(mut sections: Fields, tag: Tag) -> Result<Option<Fields>> {
    while !sections.is_empty() {
        let (found, fields) = (sections.array()?, sections.record()?);
        if found == tag {
            return Ok(Some(fields));
        }
    }
    Ok(None)
}

fn decode_layout(mut grid: Fields, channels: &[StoredChannel]) -> Result<Layout> {
    let offset = grid.offset();
    let size = UVec3::new(grid.u32()?, grid.u32()?, grid.u32()?);
    let mut columns = [0.0; 12];
    for number in &mut columns {
        *number = grid.f64()?;
    }
    Layout::new(size, DAffine3::from_cols_array(&columns), known(channels)).map_err(|error| error.at_offset(offset))
}

fn decode_meaning(mut fields: Fields) -> Result<Meaning> {
    let offset = fields.offset();
    serde_json::from_str(fields.text()?).map_err(|error| damaged(format_args!("in section `mean`, {error}"), offset))
}

fn decode_census(mut sums: Fields, layout: &Layout) -> Result<Census> {
    let tally = Tally { voxels: sums.u64()?, index_sum: U64Vec3::new(sums.u64()?, sums.u64()?, sums.u64()?) };
    Ok(Census { bricks: Some(sums.u64()?), brick_bytes: Some(sums.u64()?), ..tally.census(layout) })
}
