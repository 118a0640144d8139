//! The fields of an NRRD header, as text with line numbers. Comments are dropped.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::str::FromStr;

use crate::formats::io::text::decode;
use crate::formats::io::{open_file, quoted};
use crate::{Error, Result};

/// The longest header.
const MAX_BYTES: u64 = 16 << 20;

/// The fields of the format, without the spaces that their names may or may not have.
const FIELDS: &str = "dimension type blocksize encoding endian content min max oldmin oldmax datafile lineskip byteskip \
    number sampleunits sizes spacings thicknesses axismins axismaxs centers centerings labels units kinds space \
    spacedimension spaceunits spaceorigin spacedirections measurementframe";

pub(super) struct Header {
    fields: Vec<Field>,
    /// The lines `key:=value`.
    pub pairs: HashMap<String, String>,
    /// The lines after `data file: LIST`.
    pub listed_files: Vec<String>,
    /// The length in bytes, with the blank line that ends it.
    pub length: u64,
}

pub(super) struct Field {
    /// In lower case, without spaces.
    key: String,
    name: String,
    pub value: String,
    line: usize,
}

impl Header {
    pub fn read(path: &Path) -> Result<Self> {
        let mut file = BufReader::new(open_file(path)?.0).take(MAX_BYTES);
        let mut header = Self { fields: Vec::new(), pairs: HashMap::new(), listed_files: Vec::new(), length: 0 };
        let mut bytes = Vec::new();
        for line in 1.. {
            bytes.clear();
            header.length += file.read_until(b'\n', &mut bytes).map_err(|error| Error::reading(path, &error))? as u64;
            let text = decode(bytes.trim_ascii());
            match line {
                1 => check_magic(&text).map_err(|error| error.at_line(line))?,
                _ if header.length == MAX_BYTES => {
                    let cause = format!("the header is longer than the limit of {} MiB", MAX_BYTES >> 20);
                    return Err(Error::input(cause, "end it with a blank line, or shorten its comments"));
                }
                _ if text.is_empty() => break,
                _ => header.add(&text, line, path).map_err(|error| error.at_line(line))?,
            }
        }
        Ok(header)
    }

    fn add(&mut self, text: &str, line: usize, path: &Path) -> Result<()> {
        if self.fields.last().is_some_and(|last| last.key == "datafile" && last.is_list()) {
            self.listed_files.push(text.to_owned());
            return Ok(());
        }
        if text.starts_with('#') {
            return Ok(());
        }
        let Some((name, value)) = text.split_once(':') else {
            let cause = format!("{} is not a field", quoted(text));
            return Err(Error::input(cause, "write `name: value`, and leave a blank line before the data"));
        };
        let key = key_of(name);
        if !FIELDS.split(' ').any(|known| known == key) || value.starts_with('=') {
            match text.split_once(":=") {
                Some((key, value)) => _ = self.pairs.insert(key.to_owned(), unescaped(value)),
                None => log::warn!("{}: line {line}: the unknown field {} is ignored", path.display(), quoted(name)),
            }
        } else {
            if let Some(first) = self.get(&key) {
                return Err(Error::input(format!("`{name}` is also on line {}", first.line), "remove one of the two"));
            }
            self.fields.push(Field { key, name: name.to_owned(), value: value.trim().to_owned(), line });
        }
        Ok(())
    }

    pub fn get(&self, name: &str) -> Option<&Field> {
        let key = key_of(name);
        self.fields.iter().find(|field| field.key == key)
    }

    pub fn require(&self, name: &str) -> Result<&Field> {
        self.get(name).ok_or_else(|| {
            Error::input(format!("the header has no `{name}` field"), "add it, or copy the file again if it is cut off")
        })
    }
}

impl Field {
    /// Refuses the value. `remedy` says what to write instead.
    pub fn error(&self, remedy: impl Into<String>) -> Error {
        Error::input(format!("`{}` is {}", self.name, quoted(&self.value)), remedy).at_line(self.line)
    }

    pub fn is_list(&self) -> bool {
        self.value.split_whitespace().next() == Some("LIST")
    }

    pub fn whole_number<T: FromStr>(&self) -> Result<T> {
        self.value.parse().map_err(|_| self.error("give a whole number that is not negative"))
    }

    /// The choice that has the value among its spellings, in any letter case.
    pub fn one_of<T: Copy>(&self, choices: &[(T, &[&str])]) -> Result<T> {
        let is_value = |spelling: &&str| spelling.eq_ignore_ascii_case(&self.value);
        choices.iter().find(|(_, spellings)| spellings.iter().any(is_value)).map(|&(choice, _)| choice).ok_or_else(
            || {
                let names: Vec<&str> = choices.iter().map(|(_, spellings)| spellings[0]).collect();
                self.error(format!("use one of {}", names.join(", ")))
            },
        )
    }

    /// One word for each axis. `what` names such a word. A number may have a decimal comma.
    pub fn per_axis<T: FromStr>(&self, dimension: usize, what: &str) -> Result<Vec<T>> {
        let items: Option<Vec<T>> =
            self.value.split_whitespace().map(|word| word.replace(',', ".").parse().ok()).collect();
        let items = items.filter(|items| items.len() == dimension);
        items.ok_or_else(|| self.error(format!("give one {what} for each of the {dimension} axes")))
    }
}

/// A value has two escapes: for a line break, and for a backslash.
fn unescaped(value: &str) -> String {
    value.split("\\\\").map(|part| part.replace("\\n", "\n")).collect::<Vec<_>>().join("\\")
}

fn key_of(name: &str) -> String {
    name.replace(' ', "").to_lowercase().replace("centerings", "centers")
}

fn check_magic(line: &str) -> Result<()> {
    match line.strip_prefix("NRRD") {
        Some("0001" | "0002" | "0003" | "0004" | "0005" | "00.01") => Ok(()),
        _ => Err(Error::input(
            format!("the file starts with {}, not with a line from NRRD0001 to NRRD0005", quoted(line)),
            "check that it is an NRRD file",
        )),
    }
}
