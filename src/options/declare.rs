//! The macros and the builder with which options are declared.

use std::ffi::OsStr;
use std::sync::Arc;

use super::value::{Form, Value};
use super::{OptionInfo, OptionSpec, Options};
use crate::Result;

/// Declares a public struct with its `Default`, its [`Options`] and `check_ranges`. Each field reads:
///
/// ```text
/// /// The first paragraph is its help.
/// step: f32 = 1.0, in 0.0625..=4.0 => option("step").value_name("VOXELS");
/// ```
///
/// The range may be left out. A field with no `=>` cannot be set by name, and one may be followed by several options.
macro_rules! options {
    (
        $(#[$attribute:meta])*
        pub struct $name:ident in $group:literal {$(
            $(#[doc = $doc:literal])*
            $field:ident: $type:ty = $default:expr $(, in $min:literal..=$max:literal)? $(=> $options:expr)?;
        )*}
    ) => {
        $(#[$attribute])*
        #[non_exhaustive]
        pub struct $name {$(
            $(#[doc = $doc])*
            #[doc = concat!("\n Default: `", stringify!($default), "`.")]
            $(#[doc = concat!(" Range: ", stringify!($min), " to ", stringify!($max), ".")])?
            pub $field: $type,
        )*}

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl $name {
            #[allow(dead_code, reason = "a struct may have no range")]
            pub(crate) fn check_ranges(&self) -> $crate::Result<()> {
                $($($crate::options::check_range(stringify!($field), &self.$field, [$min, $max].map(f64::from))?;)?)*
                Ok(())
            }
        }

        impl $crate::options::Options for $name {
            fn options() -> &'static [$crate::options::OptionSpec<Self>] {
                use std::sync::LazyLock;
                static ALL: LazyLock<Vec<$crate::options::OptionSpec<$name>>> = LazyLock::new(|| {
                    let mut all = Vec::new();
                    $(
                        let _field = $crate::options::Field::<$name, $type> {
                            docs: &[$($doc),*],
                            group: $group,
                            range: None$(.or(Some([$min, $max].map(f64::from))))?,
                            get: |options| &options.$field,
                            get_mut: |options| &mut options.$field,
                            check: |_value| {
                                $($crate::options::check_range(stringify!($field), _value, [$min, $max].map(f64::from))?;)?
                                Ok(())
                            },
                        };
                        $(all.extend($options.into_iter().map(|option| _field.adopt(option)));)?
                    )*
                    all
                });
                &ALL
            }
        }
    };
}

/// Gives each variant of an enum the word that users write for it.
macro_rules! choices {
    ($name:ident { $($variant:ident = $word:literal),* $(,)? }) => {
        impl $crate::options::Value for $name {
            const FORM: $crate::options::Form = $crate::options::Form::Choice;

            fn choices() -> Vec<&'static str> {
                vec![$($word),*]
            }

            fn parse(text: &std::ffi::OsStr) -> $crate::Result<Self> {
                let index = $crate::options::choose("choice", &text.to_string_lossy(), &Self::choices())?;
                Ok([$(Self::$variant),*][index])
            }

            fn text(&self) -> Option<String> {
                Some(match self { $(Self::$variant => $word),* }.to_owned())
            }
        }
    };
}

pub(crate) use {choices, options};

/// An option that holds one value.
pub(crate) fn option<V: Value>(name: &'static str) -> OptionSpec<V> {
    let mut option = OptionSpec::custom(name, V::FORM, V::text, |value, text| V::parse(text).map(|new| *value = new));
    option.info.choices = V::choices();
    option
}

impl<T: 'static> OptionSpec<T> {
    /// An option that is read and written in a way of its own.
    pub(crate) fn custom(
        name: &'static str,
        form: Form,
        get: fn(&T) -> Option<String>,
        set: fn(&mut T, &OsStr) -> Result<()>,
    ) -> Self {
        let info = OptionInfo {
            name,
            help: String::new(),
            group: "",
            value_name: form.value_name(),
            form,
            choices: Vec::new(),
            range: None,
            default: None,
            label: None,
            key: None,
        };
        Self { info, get: Arc::new(get), set: Arc::new(set) }
    }

    pub(crate) fn value_name(mut self, value_name: &'static str) -> Self {
        self.info.value_name = value_name;
        self
    }

    /// Another heading than its struct's.
    pub(crate) fn group(mut self, group: &'static str) -> Self {
        self.info.group = group;
        self
    }

    /// Words its default, where that depends on the scene.
    pub(crate) fn by_default(mut self, words: &str) -> Self {
        self.info.default = Some(words.to_owned());
        self
    }

    /// Gives one of the [`Settings`](crate::Settings) a control in the viewer: a slider over its range, a tick for its
    /// first choice if it has a key, and a list if that leaves a choice.
    pub(crate) fn control(mut self, label: &'static str, key: Option<&'static str>) -> Self {
        self.info.label = Some(label);
        self.info.key = key;
        self
    }
}

impl<T: Options> OptionSpec<T> {
    /// The options of a struct that is itself a field.
    pub(crate) fn nested() -> impl Iterator<Item = Self> {
        T::options().iter().map(|option| Self {
            info: option.info.clone(),
            get: option.get.clone(),
            set: option.set.clone(),
        })
    }

    /// The same for a field that is `None` until one of them is set.
    pub(crate) fn nested_in_option() -> impl Iterator<Item = OptionSpec<Option<T>>> {
        T::options().iter().map(|option| OptionSpec {
            info: option.info.clone(),
            get: Arc::new(|outer: &Option<T>| option.get(outer.as_ref()?)),
            set: Arc::new(|outer: &mut Option<T>, text| option.set(outer.get_or_insert_default(), text)),
        })
    }
}

impl<T> IntoIterator for OptionSpec<T> {
    type Item = Self;
    type IntoIter = std::iter::Once<Self>;

    fn into_iter(self) -> Self::IntoIter {
        std::iter::once(self)
    }
}

/// What [`options!`] knows of a field of type `F` in a `T`.
pub(crate) struct Field<T, F> {
    pub docs: &'static [&'static str],
    pub group: &'static str,
    pub range: Option<[f64; 2]>,
    pub get: fn(&T) -> &F,
    pub get_mut: fn(&mut T) -> &mut F,
    pub check: fn(&F) -> Result<()>,
}

impl<T: Default + 'static, F: Clone + 'static> Field<T, F> {
    /// Makes an option of the field into one of the struct. The field's declaration gives what the option leaves out.
    pub fn adopt(&self, OptionSpec { mut info, get, set }: OptionSpec<F>) -> OptionSpec<T> {
        let Self { get: field, get_mut: field_mut, check, .. } = *self;
        if info.help.is_empty() {
            info.help = self.docs.iter().take_while(|line| !line.is_empty()).copied().collect::<String>().trim().into();
        }
        if info.group.is_empty() {
            info.group = self.group;
        }
        info.range = info.range.or(self.range);
        info.default = info.default.or_else(|| get(field(&T::default())));
        OptionSpec {
            info,
            get: Arc::new(move |options| get(field(options))),
            set: Arc::new(move |options, text| {
                let mut value = field(options).clone();
                set(&mut value, text)?;
                check(&value).map(|()| *field_mut(options) = value)
            }),
        }
    }
}
