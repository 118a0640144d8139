//! Amounts of memory as people write them.

use std::fmt;
use std::str::FromStr;

use crate::Error;

const UNITS: [&str; 5] = ["", "K", "M", "G", "T"];

/// A number of bytes. It reads `512M`, `1.5G` or `2GiB`, in powers of 1,024, and prints as `512.0 MiB`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ByteSize(pub u64);

impl fmt::Display for ByteSize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.0.max(1).ilog2() as usize / 10).min(UNITS.len() - 1) {
            0 => write!(f, "{} bytes", self.0),
            unit => write!(f, "{:.1} {}iB", self.0 as f64 / (1u64 << (10 * unit)) as f64, UNITS[unit]),
        }
    }
}

impl FromStr for ByteSize {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let upper = text.trim().to_ascii_uppercase();
        let (number, unit) = upper.split_at(upper.find(char::is_alphabetic).unwrap_or(upper.len()));
        let unit = unit.strip_suffix("IB").or(unit.strip_suffix('B')).unwrap_or(unit);
        match (number.trim().parse::<f64>(), UNITS.iter().position(|&known| known == unit)) {
            (Ok(number), Some(unit)) if number >= 0.0 => Ok(Self((number * (1u64 << (10 * unit)) as f64) as u64)),
            _ => Err(Error::input(format!("{text:?} is not an amount of memory"), "write it as 512M or 2G")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_read_in_powers_of_1024() {
        for (text, bytes) in [("512M", 512 << 20), ("1.5g", 3 << 29), ("2 GiB", 2 << 30), ("64kb", 65_536), ("7", 7)] {
            assert_eq!(text.parse::<ByteSize>().unwrap(), ByteSize(bytes));
        }
        assert!(["", "M", "-1G", "3X", "nan"].iter().all(|text| text.parse::<ByteSize>().is_err()));
        assert_eq!(ByteSize(3 << 29).to_string(), "1.5 GiB");
    }
}
