//! The parts of a NIfTI file that shellvox has no use for, and puts back when it writes one.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use glam::DAffine3;
use serde::{Deserialize, Serialize};

use super::extension::Extension;
use super::header::{self, Field, Header};
use super::place;

/// Each with its name in the standard. They hold for any part of the grid, and for any pose.
const NUMBERS: [(&str, Field, usize); 10] = [
    ("dim_info", header::DIM_INFO, 0),
    ("intent_p1", header::INTENT_P, 0),
    ("intent_p2", header::INTENT_P, 1),
    ("intent_p3", header::INTENT_P, 2),
    ("intent_code", header::INTENT_CODE, 0),
    ("pixdim4", header::PIXDIM, 4),
    ("xyzt_units", header::XYZT_UNITS, 0),
    ("cal_max", header::CAL_MAX, 0),
    ("cal_min", header::CAL_MAX, 1),
    ("toffset", header::TOFFSET, 0),
];
const TEXTS: [(&str, Field, usize); 3] =
    [("descrip", header::DESCRIP, 80), ("aux_file", header::AUX_FILE, 24), ("intent_name", header::INTENT_NAME, 16)];

/// `.svx` files keep these names. Bytes are in Base64.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Metadata {
    numbers: Vec<(String, f64)>,
    texts: Vec<(String, String)>,
    extensions: Vec<(u32, String)>,
    sform_code: i64,
    qform_code: i64,
    /// Where the qform is another transform than the one in use: from that one's space to its own, by columns.
    qform_from_world: Option<[f64; 12]>,
}

impl Metadata {
    /// `is_series` says that the intent is of a whole series, of which one volume is read.
    pub fn of(header: &Header, extensions: &[Extension], is_series: bool) -> Self {
        let numbers = NUMBERS.iter().map(|&(name, field, index)| (name.to_owned(), header.float(field, index)));
        let holds = |(name, number): &(String, f64)| number.is_finite() && !(is_series && name.starts_with("intent"));
        let text = |&(name, field, length): &(&str, Field, usize)| {
            let text = header.text(field, length);
            (!text.is_empty()).then(|| (name.to_owned(), BASE64_STANDARD.encode(text)))
        };
        Self {
            numbers: numbers.filter(holds).collect(),
            texts: TEXTS.iter().filter_map(text).collect(),
            extensions: extensions.iter().map(|(code, bytes)| (*code, BASE64_STANDARD.encode(bytes))).collect(),
            sform_code: header.integer(header::SFORM_CODE, 0),
            qform_code: header.integer(header::QFORM_CODE, 0),
            qform_from_world: place::qform_from_world(header).map(|transform| transform.to_cols_array()),
        }
    }

    /// Overwrites the fields of a header whose voxels lie at `ras_from_index`.
    pub fn restore(&self, header: &mut Header, ras_from_index: DAffine3) {
        for (name, field, index) in NUMBERS {
            if let Some((_, number)) = self.numbers.iter().find(|(kept, _)| kept == name) {
                header.set_at(field, index, *number);
            }
        }
        for (name, field, length) in TEXTS {
            let text = self.texts.iter().find(|(kept, _)| kept == name);
            if let Some(Ok(bytes)) = text.map(|(_, text)| BASE64_STANDARD.decode(text)) {
                header.set_text(field, &bytes[..bytes.len().min(length)]);
            }
        }
        if let Some(columns) = &self.qform_from_world {
            place::write_qform(header, DAffine3::from_cols_array(columns) * ras_from_index);
        }
        // With neither code a file has no origin, which a grid that has grown needs.
        let has_qform = self.qform_code > 0 && header.integer(header::QFORM_CODE, 0) > 0;
        if has_qform || self.sform_code > 0 {
            header.set(header::SFORM_CODE, [self.sform_code as f64]);
            header.set(header::QFORM_CODE, [if has_qform { self.qform_code as f64 } else { 0.0 }]);
        }
    }

    pub fn extensions(&self) -> impl Iterator<Item = Extension> {
        self.extensions.iter().filter_map(|(code, text)| Some((*code, BASE64_STANDARD.decode(text).ok()?)))
    }
}
