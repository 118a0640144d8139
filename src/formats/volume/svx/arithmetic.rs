//! A binary arithmetic coder with no carries, whose probabilities are counted as it goes.

/// How often a bit has been 0 and 1 in some context, each as twice that and one more.
#[derive(Clone, Copy)]
pub(super) struct Counts([u32; 2]);

impl Counts {
    pub const NEW: Self = Self([1, 1]);
}

/// One routine serves to write and to read. It passes the bits that it would write, and goes on with those it gets.
pub(super) trait Coder {
    /// `chance` is that of a 1, in 65,536ths.
    fn code_by(&mut self, chance: u32, bit: bool) -> bool;

    /// A context must not see more than 32,767 bits.
    #[inline]
    fn bit(&mut self, Counts(counts): &mut Counts, bit: bool) -> bool {
        let bit = self.code_by((counts[1] << 16) / (counts[0] + counts[1]), bit);
        counts[usize::from(bit)] += 2;
        bit
    }

    /// The low bits of a number at even chances, the highest first.
    #[inline]
    fn bits(&mut self, count: u32, number: u32) -> u32 {
        (0..count).rev().fold(0, |all, place| all << 1 | u32::from(self.code_by(1 << 15, number >> place & 1 != 0)))
    }
}

/// The codes that the bits so far leave open, with both ends.
struct Interval {
    low: u32,
    high: u32,
}

impl Interval {
    const WHOLE: Self = Self { low: 0, high: u32::MAX };

    /// The last code that stands for a 1.
    #[inline]
    fn split(&self, chance: u32) -> u32 {
        self.low + ((u64::from(self.high - self.low) * u64::from(chance)) >> 16) as u32
    }

    /// Calls `settled` with each leading byte that both ends then share.
    #[inline]
    fn narrow(&mut self, split: u32, bit: bool, mut settled: impl FnMut(u8)) {
        *self = if bit { Self { high: split, ..*self } } else { Self { low: split + 1, ..*self } };
        while (self.low ^ self.high) >> 24 == 0 {
            settled((self.low >> 24) as u8);
            *self = Self { low: self.low << 8, high: self.high << 8 | 0xff };
        }
    }
}

pub(super) struct Encoder<'a> {
    interval: Interval,
    bytes: &'a mut Vec<u8>,
}

impl<'a> Encoder<'a> {
    pub fn new(bytes: &'a mut Vec<u8>) -> Self {
        Self { interval: Interval::WHOLE, bytes }
    }

    /// With zeros after it, one more byte gives a code within the interval.
    pub fn finish(self) {
        self.bytes.push((self.interval.high >> 24) as u8);
    }
}

impl Coder for Encoder<'_> {
    #[inline]
    fn code_by(&mut self, chance: u32, bit: bool) -> bool {
        self.interval.narrow(self.interval.split(chance), bit, |byte| self.bytes.push(byte));
        bit
    }
}

/// Any bytes decode to some bits.
pub(super) struct Decoder<'a> {
    interval: Interval,
    code: u32,
    bytes: std::slice::Iter<'a, u8>,
}

impl<'a> Decoder<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let mut bytes = bytes.iter();
        let code = u32::from_be_bytes([(); 4].map(|()| bytes.next().copied().unwrap_or(0)));
        Self { interval: Interval::WHOLE, code, bytes }
    }
}

impl Coder for Decoder<'_> {
    #[inline]
    fn code_by(&mut self, chance: u32, _: bool) -> bool {
        let split = self.interval.split(chance);
        let bit = self.code <= split;
        self.interval
            .narrow(split, bit, |_| self.code = self.code << 8 | u32::from(self.bytes.next().copied().unwrap_or(0)));
        bit
    }
}
