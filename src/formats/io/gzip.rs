//! Decompresses gzip data of any number of members, checking each one's checksum.
//!
//! flate2's `MultiGzDecoder` takes a line break or padding after the last member for damage, and
//! reports it as it reports a file that is cut off. This reader ends there, as `gzip` does.

use std::io::{self, BufRead, Read};

use flate2::bufread::GzDecoder;

const FIRST_MAGIC_BYTE: u8 = 0x1f;

pub(in crate::formats) struct Gunzip<R> {
    /// `None` after the last member.
    member: Option<GzDecoder<R>>,
}

impl<R: BufRead> Gunzip<R> {
    pub fn new(compressed: R) -> Self {
        Self { member: Some(GzDecoder::new(compressed)) }
    }
}

impl<R: BufRead> Read for Gunzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.member {
            let count = member.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let another = member.get_mut().fill_buf()?.first() == Some(&FIRST_MAGIC_BYTE);
            self.member = self.member.take().filter(|_| another).map(|ended| GzDecoder::new(ended.into_inner()));
        }
        Ok(0)
    }
}
