//! The keys of a scene file that are [options](crate::options).

use std::collections::BTreeMap;
use std::path::PathBuf;

use toml::{Spanned, Value};

use super::Source;
use crate::options::{Options, choose};
use crate::{Error, Result};

/// All the keys of one table.
pub type Keys = BTreeMap<Spanned<String>, Value>;

/// Sets the options that a table has, and refuses any key that is neither one of them nor among `others`.
pub fn read<T: Options>(source: Source, keys: &Keys, others: &[&str]) -> Result<T> {
    let known: Vec<&str> = T::options().iter().map(|option| option.info.name).chain(others.iter().copied()).collect();
    let mut options = T::default();
    for (key, value) in keys.iter().filter(|(key, _)| !others.contains(&key.get_ref().as_str())) {
        let option = &T::options()[source.at(key, choose("key", key.get_ref(), &known))?];
        let text = PathBuf::from(source.at(key, text_of(value))?);
        let text = if option.info.names_file(text.as_os_str()) { source.beside(&text) } else { text };
        source.at(key, option.set(&mut options, text))?;
    }
    Ok(options)
}

/// A value as the command line writes it.
pub fn text_of(value: &Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Integer(number) => Ok(number.to_string()),
        Value::Float(number) => Ok(number.to_string()),
        Value::Boolean(is_on) => Ok(if *is_on { "on" } else { "off" }.to_owned()),
        Value::Array(items) => Ok(items.iter().map(text_of).collect::<Result<Vec<_>>>()?.join(",")),
        other => Err(Error::input(format!("the value is a {}", other.type_str()), "write a word, a number or a list")),
    }
}
