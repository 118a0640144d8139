//! The `shellvox` command.

mod cli;
#[cfg(feature = "viewer")]
mod viewer;

/// While streaming, every core allocates and frees bricks. The system's allocator makes them queue in the kernel.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::run()
}
