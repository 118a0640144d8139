//! Runs the binary.

use std::process::{Command, Output};

/// The binary under test: the one that `SHELLVOX_BIN` names, as on a machine with no cargo, or cargo's own.
pub fn shellvox() -> Command {
    Command::new(std::env::var_os("SHELLVOX_BIN").unwrap_or(env!("CARGO_BIN_EXE_shellvox").into()))
}

/// Standard output and standard error, after asserting the exit code.
#[track_caller]
pub fn expect_exit(command: &mut Command, code: i32) -> (String, String) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let (stdout, stderr) = (String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap());
    assert_eq!(status.code(), Some(code), "{command:?}\n{stdout}\n{stderr}");
    (stdout, stderr)
}
