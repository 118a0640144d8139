//! Seeded damage to valid files.

use shellvox::{Animation, ErrorKind, Volume};

use super::files::Folder;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// Calls `check` with `cases` copies of `valid` that are mutated and perhaps cut short, the same on every run.
pub fn for_each_mutant(valid: &[u8], cases: u32, check: impl Fn(&[u8])) {
    let byte = prop_oneof![any::<u8>(), select(&b"0123456789-+.,e/ \n\r\\#:()"[..])];
    let edits = prop::collection::vec((any::<Index>(), 0..3_usize, prop::collection::vec(byte, 0..3)), 0..4);
    let config = Config { cases, failure_persistence: None, rng_seed: RngSeed::Fixed(7), ..Config::default() };
    let outcome = TestRunner::new(config).run(&(edits, prop::option::weighted(0.3, any::<Index>())), |(edits, cut)| {
        let mut bytes = valid.to_vec();
        for (at, removed, inserted) in edits {
            let at = at.index(bytes.len());
            bytes.splice(at..bytes.len().min(at + removed), inserted);
        }
        bytes.truncate(cut.map_or(usize::MAX, |cut| cut.index(bytes.len())));
        check(&bytes);
        Ok(())
    });
    outcome.unwrap();
}

/// A valid voxel file of this name opens, and each of its mutants opens or is blamed by name.
pub fn assert_mutants_are_read_or_blamed(name: &str, valid: &[u8], cases: u32) {
    let folder = Folder::new();
    Volume::open(folder.write(name, valid)).unwrap();
    for_each_mutant(valid, cases, |bytes| match Volume::open(folder.write(name, bytes)) {
        Ok(volume) => _ = volume.census().unwrap(),
        Err(error) => assert!(error.kind() == ErrorKind::Input && error.to_string().contains(name), "{error}"),
    });
}

/// The same for a rig, with its paint and without.
pub fn assert_rig_mutants_are_read_or_blamed(name: &str, valid: &[u8], cases: u32) {
    let folder = Folder::new();
    for_each_mutant(valid, cases, |bytes| {
        let path = folder.write(name, bytes);
        let errors = [Animation::open(&path).err(), Volume::from_mesh_file(&path, &Default::default()).err()];
        for error in errors.into_iter().flatten() {
            assert!(error.kind() == ErrorKind::Input && error.to_string().contains(name), "{error}");
        }
    });
}
