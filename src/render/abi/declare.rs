//! The macro that declares constants and structs for Rust and C++ at once.

use std::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

/// An address on the rendering device.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct Ptr<T>(pub u64, pub PhantomData<T>);

/// A type that C++ can spell.
#[allow(dead_code, reason = "only build.rs writes the header")]
pub trait CType {
    /// A declaration of `name` with this type.
    fn declare(name: &str) -> String;
}

macro_rules! same_name {
    ($($name:ident),*) => {
        $(impl $crate::render::abi::declare::CType for $name {
            fn declare(name: &str) -> String {
                format!("{} {name}", stringify!($name))
            }
        })*
    };
}

same_name!(u32, i32, u64, f32, f64);

impl<T: CType> CType for Ptr<T> {
    fn declare(name: &str) -> String {
        T::declare(&format!("*{name}"))
    }
}

impl<T: CType, const N: usize> CType for [T; N] {
    fn declare(name: &str) -> String {
        T::declare(&format!("{name}[{N}]"))
    }
}

/// Declares constants, and after `---` structs, in Rust, and a function `part` that spells them in C++.
macro_rules! shared {
    (
        $($(#[doc = $constant_doc:literal])* const $constant:ident: u32 = $value:expr;)*
        --- $($structs:tt)*
    ) => {
        $($(#[doc = $constant_doc])* pub const $constant: u32 = $value;)*
        shared!(@structs [$($constant)*] $($structs)*);
    };
    (
        @structs [$($constant:ident)*]
        $($(#[doc = $doc:literal])* struct $name:ident $(aligned $align:literal)? {
            $($(#[doc = $field_doc:literal])* $field:ident: $type:ty,)*
        })*
    ) => {
        $(
            $(#[doc = $doc])*
            #[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
            #[repr(C $(, align($align))?)]
            pub struct $name {
                $($(#[doc = $field_doc])* pub $field: $type,)*
            }
            $crate::render::abi::declare::same_name!($name);
        )*

        /// Their part of `abi.cuh`.
        #[allow(dead_code, reason = "only build.rs writes the header")]
        pub(super) fn part() -> String {
            use $crate::render::abi::declare::CType;
            let mut text = String::new();
            $(text += &format!("constexpr u32 {} = {}u;\n", stringify!($constant), $constant);)*
            $(
                let name = stringify!($name);
                text += &format!("struct alignas({}) {name} {{\n", align_of::<$name>());
                $(text += &format!("    {};\n", <$type>::declare(stringify!($field)));)*
                text += &format!("}};\nstatic_assert(sizeof({name}) == {});\n", size_of::<$name>());
                $(
                    let (field, offset) = (stringify!($field), std::mem::offset_of!($name, $field));
                    text += &format!("ASSERT_OFFSET({name}, {field}, {offset});\n");
                )*
            )*
            text
        }
    };
}

pub(crate) use {same_name, shared};
