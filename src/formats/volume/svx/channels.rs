//! The channels as a file lists them. Each states the width of its values, so one of a role or a type
//! that a later release has added can be stepped over.

use super::block::{Fields, encode_record};
use crate::volume::BRICK_VOXELS;
use crate::{Channel, Result, Role, ValueType};

/// The most channels in a file, known or not.
const MAX_STORED: u32 = PlaneSet::BITS;
/// The most bytes in one value.
const MAX_WIDTH: u8 = 16;

/// The channels that have a plane in a brick: bit n is the file's channel n.
pub(super) type PlaneSet = u128;

/// One channel of a file.
#[derive(Clone)]
pub(super) struct StoredChannel {
    pub name: String,
    /// `None` if this release cannot read it.
    pub known: Option<Channel>,
    /// The bytes in a value of the finest level, and of any other.
    pub widths: [u8; 2],
}

impl StoredChannel {
    pub fn width(&self, level: u32) -> usize {
        self.widths[usize::from(level > 0)].into()
    }

    pub fn plane_bytes(&self, level: u32) -> usize {
        BRICK_VOXELS * self.width(level)
    }
}

fn role_code(role: Role) -> u8 {
    match role {
        Role::Red => 1,
        Role::Green => 2,
        Role::Blue => 3,
        Role::Alpha => 4,
        Role::Coverage => 5,
        Role::Density => 6,
        Role::Scalar => 7,
        Role::Label => 8,
        Role::Exact => 9,
        Role::Distance => 10,
        Role::Normal => 11,
        Role::Emission => 12,
    }
}

fn type_code(value_type: ValueType) -> u8 {
    match value_type {
        ValueType::U8 => 1,
        ValueType::U16 => 2,
        ValueType::I16 => 3,
        ValueType::F16 => 4,
        ValueType::F32 => 5,
    }
}

/// The role, then the type and its width at the finest level, then those at the other levels.
fn codes(channel: &Channel) -> [u8; 5] {
    let [fine, coarse] = [0, 1].map(|level| channel.type_at(level));
    [role_code(channel.role), type_code(fine), fine.bytes() as u8, type_code(coarse), coarse.bytes() as u8]
}

/// The channel that has exactly these codes.
fn recognize(name: &str, stored: [u8; 5]) -> Option<Channel> {
    use {Role::*, ValueType::*};
    let roles = [Red, Green, Blue, Alpha, Coverage, Density, Scalar, Label, Exact, Distance, Normal, Emission];
    let role = roles.into_iter().find(|&role| role_code(role) == stored[0])?;
    let value_type = [U8, U16, I16, F16, F32].into_iter().find(|&value_type| type_code(value_type) == stored[1])?;
    Some(Channel::new(name, role, value_type)).filter(|channel| codes(channel) == stored)
}

pub(super) fn encode(channels: &[Channel], bytes: &mut Vec<u8>) {
    bytes.extend((channels.len() as u32).to_le_bytes());
    for channel in channels {
        encode_record(bytes, |record| {
            record.extend(codes(channel));
            encode_record(record, |name| name.extend(channel.name.bytes()));
        });
    }
}

pub(super) fn decode(mut fields: Fields) -> Result<Vec<StoredChannel>> {
    let count = fields.u32()?;
    if count > MAX_STORED {
        return Err(fields.damaged("it lists too many channels"));
    }
    (0..count).map(|_| decode_one(fields.record()?)).collect()
}

fn decode_one(mut record: Fields) -> Result<StoredChannel> {
    let codes: [u8; 5] = record.array()?;
    let widths = [codes[2], codes[4]];
    if !widths.iter().all(|width| (1..=MAX_WIDTH).contains(width)) {
        return Err(record.damaged("a channel's values have an impossible width"));
    }
    let name = record.text()?;
    Ok(StoredChannel { name: name.to_owned(), known: recognize(name, codes), widths })
}

/// The channels that have a plane in a brick, in the order of their planes.
pub(super) fn with_planes(channels: &[StoredChannel], planes: PlaneSet) -> impl Iterator<Item = &StoredChannel> {
    channels.iter().enumerate().filter(move |(index, _)| planes >> index & 1 != 0).map(|(_, channel)| channel)
}
