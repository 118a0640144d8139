//! Finds the parts of a file by docs/svx.md alone, so that tests can alter them and mend the checksums.

use std::ops::Range;

pub fn number(bytes: &[u8], at: usize, width: usize) -> usize {
    bytes[at..at + width].iter().rev().fold(0, |sum, &byte| sum << 8 | usize::from(byte))
}

/// `content` after its length.
pub fn record(content: &[u8]) -> Vec<u8> {
    [&(content.len() as u32).to_le_bytes(), content].concat()
}

pub fn header(file: &[u8]) -> Range<usize> {
    number(file, 20, 8)..number(file, 20, 8) + number(file, 28, 4)
}

/// The content of a section.
pub fn section(file: &[u8], tag: &[u8; 4]) -> Range<usize> {
    let mut at = header(file).start;
    while &file[at..at + 4] != tag {
        at += 8 + number(file, at + 4, 4);
    }
    at + 8..at + 8 + number(file, at + 4, 4)
}

/// Where each channel's record begins, after its length.
pub fn channels(file: &[u8]) -> Vec<usize> {
    let start = section(file, b"chan").start;
    let records = std::iter::successors(Some(start + 8), |&at| Some(at + number(file, at - 4, 4) + 4));
    records.take(number(file, start, 4)).collect()
}

/// Every checksum of a valid file: where it lies and what it covers. Each comes before those that cover it.
pub struct Checksums(Vec<(usize, Range<usize>)>);

impl Checksums {
    pub fn of(file: &[u8]) -> Self {
        let (mut all, tree) = (Self(Vec::new()), section(file, b"tree").start);
        all.add_page(file, tree, number(file, tree, 8));
        all.0.extend([(32, header(file)), (36, 0..36)]);
        all
    }

    fn add_page(&mut self, file: &[u8], reference: usize, index: usize) {
        let records = index + 13 + 16 * file[index + 8].count_ones() as usize;
        for child in (index + 13..records).step_by(16) {
            self.add_page(file, child, index - number(file, child, 8));
        }
        let (nodes, step) = (number(file, index, 8).count_ones() as usize, 4 + 8 * channels(file).len());
        let bricks: usize = (0..nodes).map(|node| number(file, records + node * step, 4)).sum();
        self.0.push((index + 9, index - bricks..index));
        self.0.push((reference + 12, index..index + number(file, reference + 8, 4)));
    }

    /// Makes them right for a file that has been altered in place.
    pub fn mend(&self, file: &mut [u8]) {
        for (at, covered) in &self.0 {
            let crc = crc32fast::hash(&file[covered.clone()]);
            file[*at..at + 4].copy_from_slice(&crc.to_le_bytes());
        }
    }
}

/// A valid file, altered in place, with its checksums mended.
pub fn altered(valid: &[u8], alter: impl FnOnce(&mut [u8])) -> Vec<u8> {
    let mut file = valid.to_vec();
    alter(&mut file);
    Checksums::of(valid).mend(&mut file);
    file
}

/// A valid file with another header.
pub fn with_header(valid: &[u8], sections: &[(&[u8; 4], Vec<u8>)]) -> Vec<u8> {
    let sections: Vec<u8> = sections.iter().flat_map(|(tag, content)| [&tag[..], &record(content)].concat()).collect();
    let mut file = [&valid[..header(valid).start], &sections].concat();
    let length = file.len() as u64;
    file[12..20].copy_from_slice(&length.to_le_bytes());
    file[28..32].copy_from_slice(&(sections.len() as u32).to_le_bytes());
    Checksums::of(&file).mend(&mut file);
    file
}
