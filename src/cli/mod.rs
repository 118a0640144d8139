//! The command line, for a program that is to be the `shellvox` command.
// It has one file for each command, and one for each group of flags that they share.

mod allocator;
mod bake;
mod bench;
mod cage;
mod check;
mod console;
mod demo;
mod export;
mod flags;
mod info;
mod render;
#[cfg(feature = "viewer")]
mod view;

use std::ffi::OsString;

use clap::{Parser, Subcommand};
use shellvox::{ErrorKind, InputGuard};

pub use self::allocator::Allocator;
pub use self::flags::input::with_flags;
pub use self::flags::options::spelt_as_flags;

/// Animates huge voxel models with a coarse mesh, on an NVIDIA GPU or on the CPU.
#[derive(Parser)]
#[command(version, bin_name = "shellvox")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Say more on standard error.
    #[arg(short, long, global = true)]
    verbose: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Show the built-in koi.
    Demo(demo::Demo),
    /// Look at a volume, deformed by a mesh, in a window or in a browser.
    #[cfg(feature = "viewer")]
    View(view::View),
    /// Render a volume, deformed by a mesh, to PNG, EXR, GIF or MP4 files.
    Render(render::Render),
    /// Convert a volume to a .svx file, which opens at once and is streamed.
    Bake(bake::Bake),
    /// Make a closed, coarse mesh around a volume, ready to be rigged.
    Cage(cage::Cage),
    /// Write a volume, or its poses, as OpenVDB, NRRD, NIfTI or MagicaVoxel.
    Export(export::Export),
    /// Tell how well a mesh's cage holds a volume.
    Check(check::Check),
    /// Describe a volume or a mesh.
    Info(info::Info),
    /// Time frames, and check the pictures that were timed.
    Bench(bench::Bench),
}

/// Runs a command line, whose first word is the program, and returns the exit code. It takes over the process's log
/// and signals, and ends the process after `--help` or bad usage.
pub fn run(words: impl IntoIterator<Item = OsString>) -> u8 {
    let cli = Cli::parse_from(words);
    console::install(cli.verbose);
    InputGuard::enable();
    let outcome = match cli.command {
        Command::Demo(command) => command.run(),
        #[cfg(feature = "viewer")]
        Command::View(command) => command.run(),
        Command::Render(command) => command.run(),
        Command::Bake(command) => command.run(),
        Command::Cage(command) => command.run(),
        Command::Check(command) => command.run(),
        Command::Export(command) => command.run(),
        Command::Info(command) => command.run(),
        Command::Bench(command) => command.run(),
    };
    outcome.map_or_else(
        |error| {
            let code = if error.kind() == ErrorKind::Input { 2 } else { 3 };
            log::error!("{}", with_flags(error));
            flags::farm::pass_signal_on();
            code
        },
        |()| 0,
    )
}
