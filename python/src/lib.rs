//! `shellvox._native`: the library for `python/shellvox/`, which checks the arrays and spells the options.

mod options;
mod poser;
mod renderer;
mod scene;
mod task;
mod volume;

use std::ffi::OsString;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: shellvox::cli::Allocator = shellvox::cli::Allocator;

/// Runs a command line, and returns its exit code.
#[pyfunction]
fn main(py: Python, words: Vec<OsString>) -> u8 {
    py.detach(|| shellvox::cli::run(words))
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    shellvox::Volume::set_importer(volume::import);
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(main, module)?)?;
    module.add_class::<poser::Poser>()?;
    module.add_class::<renderer::Picture>()?;
    module.add_class::<renderer::Renderer>()?;
    module.add_class::<scene::Scene>()?;
    module.add_class::<volume::Volume>()
}
