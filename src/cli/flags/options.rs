//! Makes a flag of each of the library's [options](shellvox::options).

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::marker::PhantomData;

use clap::builder::{OsStringValueParser, PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use shellvox::Result;
use shellvox::options::{Form, OptionSpec, Options};

/// The options of one struct that a command takes.
pub trait Selection {
    type Of: Options;

    fn takes(name: &str) -> bool;
}

impl<T: Options> Selection for T {
    type Of = T;

    fn takes(_: &str) -> bool {
        true
    }
}

/// The flags that were given. They stay text, as what they are applied to may depend on the scene.
#[derive(Clone, Default)]
pub struct Flags<S> {
    pub given: BTreeMap<&'static str, OsString>,
    selection: PhantomData<S>,
}

impl<S: Selection> Flags<S> {
    fn specs() -> impl Iterator<Item = &'static OptionSpec<S::Of>> {
        S::Of::options().iter().filter(|option| S::takes(option.info.name))
    }

    pub fn has(&self, name: &str) -> bool {
        self.given.contains_key(name)
    }

    /// Each flag that was given, in the order of their declarations.
    pub fn iter(&self) -> impl Iterator<Item = (&'static OptionSpec<S::Of>, &OsStr)> {
        Self::specs().filter_map(|option| Some((option, self.given.get(option.info.name)?.as_os_str())))
    }

    /// `base` with what the flags change.
    pub fn apply(&self, mut base: S::Of) -> Result<S::Of> {
        self.iter().try_for_each(|(option, text)| option.set(&mut base, text)).map(|()| base)
    }

    /// The defaults with what the flags change.
    pub fn options(&self) -> Result<S::Of> {
        self.apply(S::Of::default())
    }
}

fn flag<T: Options>(option: &'static OptionSpec<T>) -> Arg {
    let info = &option.info;
    let flag = Arg::new(info.name).long(info.name).help_heading(info.group).value_name(info.value_name);
    let mut help = spelt_as_flags(info.help.trim_end_matches('.'));
    // A bad value is refused before any model is opened. A file is only read when it is needed.
    let checked = OsStringValueParser::new().try_map(|text| match info.form {
        Form::Path => Ok(text),
        _ => option.set(&mut T::default(), &text).map(|()| text),
    });
    if info.is_bare_switch() {
        return flag.help(help).action(ArgAction::Set).num_args(0).default_missing_value("on").value_parser(checked);
    }
    if let Some([min, max]) = info.range {
        help += &format!(" [range: {min} to {max}]");
    }
    if let Some(default) = &info.default {
        help += &format!(" [default: {}]", spelt_as_flags(default));
    }
    if !matches!(info.form, Form::Switch | Form::Choice) && !info.choices.is_empty() {
        help += &format!(" [names: {}]", info.choices.join(", "));
    }
    let flag = flag.help(help).value_parser(checked);
    match info.form {
        Form::Switch | Form::Choice => flag.value_parser(PossibleValuesParser::new(&info.choices).map(OsString::from)),
        Form::Numbers => flag.allow_hyphen_values(true),
        Form::NumberLists => flag.allow_hyphen_values(true).action(ArgAction::Append),
        Form::OptionalNumbers => flag.num_args(0..=1).require_equals(true).default_missing_value(""),
        _ => flag,
    }
}

impl<S: Selection> Args for Flags<S> {
    fn augment_args(command: Command) -> Command {
        command.args(Self::specs().map(flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<S: Selection> FromArgMatches for Flags<S> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let names = Self::specs().map(|option| option.info.name);
        let joined = |name: &str| {
            Some(Vec::from_iter(matches.get_many::<OsString>(name)?.map(|text| &**text)).join(",".as_ref()))
        };
        let given = names.filter_map(|name| Some((name, joined(name)?)));
        Ok(Self { given: given.collect(), selection: PhantomData })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|newer| self.given.extend(newer.given))
    }
}

/// A text of the library's, with `--cage solid` for its `` `cage: solid` ``. What names no option stays.
pub fn spelt_as_flags(text: &str) -> String {
    fn has<T: Options>(name: &str) -> bool {
        T::option(name).is_some()
    }
    use shellvox::{CameraOptions, ModelFiles, PoserOptions, Settings};
    let is_flag = |name: &str| {
        let sets = [has::<Settings>, has::<ModelFiles>, has::<CameraOptions>, has::<PoserOptions>];
        sets.iter().any(|has| has(name)) || ["shutter", "triangles"].contains(&name)
    };
    let mut spelt = String::new();
    let mut rest = text;
    while let Some((before, quoted)) = rest.split_once('`') {
        spelt += before;
        match quoted.split_once('`').filter(|(option, _)| option.split(": ").next().is_some_and(is_flag)) {
            Some((option, after)) => (spelt, rest) = (spelt + "--" + &option.replacen(": ", " ", 1), after),
            None => (spelt, rest) = (spelt + "`", quoted),
        }
    }
    spelt + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_options_become_flags() {
        assert_eq!(
            spelt_as_flags("a`b: lower `cache`, mend `sizes`, or use `align: 1,-2`"),
            "a`b: lower --cache, mend `sizes`, or use --align 1,-2"
        );
    }
}
