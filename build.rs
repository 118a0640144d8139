//! Writes the header of shared structs and the list of kernels, compiles the kernels for the CPU, and digests their
//! sources so that a test can tell whether the committed PTX was made from them.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

#[path = "src/render"]
mod render {
    #[allow(unused_imports, reason = "the library uses the rest")]
    pub mod abi;
}

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let header = render::abi::header();
    fs::write(out.join("abi.cuh"), &header)?;
    fs::write(out.join("kernels.rs"), kernel_list(&fs::read_to_string("kernels/stages.cuh")?))?;
    println!("cargo::rustc-env=SHELLVOX_KERNEL_DIGEST={:08x}", digest(&header)?);
    println!("cargo::rerun-if-changed=kernels/cpu.cpp");
    println!("cargo::rerun-if-env-changed=SHELLVOX_DENY_WARNINGS");

    compile_kernels(&out)
}

/// `out` holds the header of shared structs.
fn compile_kernels(out: &Path) -> io::Result<()> {
    let mut build = cc::Build::new();
    build.cpp(true).cpp_link_stdlib(None).std("c++17").opt_level(3).prefer_clang_cl_over_msvc(true);
    let compiler = build.get_compiler();
    let is_clang = compiler.is_like_clang() || compiler.is_like_clang_cl();
    if !is_clang && !compiler.is_like_gnu() {
        let path = compiler.path().display();
        return Err(io::Error::other(format!("{path} cannot compile the kernels; install Clang or GCC, or set CXX")));
    }
    // The crossing test needs every product rounded the same way wherever it is inlined.
    let mut flags = vec!["-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math", "-fno-exceptions", "-fno-rtti"];
    // No vector is passed between functions that are compiled for different processors.
    flags.extend(["-Wshadow", "-Wdouble-promotion", "-Wno-psabi"]);
    if is_clang {
        // Tests are joined with `&` and `|` where they are to make no branch. Clang before 14 lacks that warning.
        flags.extend(["-Wno-unknown-warning-option", "-Wno-bitwise-instead-of-logical"]);
    }
    let prefix = if compiler.is_like_clang_cl() { "/clang:" } else { "" };
    // There the loader can choose between two copies of a function, by the processor.
    if env::var("TARGET").is_ok_and(|target| target == "x86_64-unknown-linux-gnu") {
        build.define("WITH_AVX2_COPIES", None);
    }
    build
        .includes([out, Path::new("kernels")])
        .flags(flags.iter().map(|flag| format!("{prefix}{flag}")))
        .warnings_into_errors(env::var_os("SHELLVOX_DENY_WARNINGS").is_some())
        .file("kernels/cpu.cpp")
        .compile("shellvox_kernels");
    Ok(())
}

/// A macro with an entry such as `RasterBox svx_raster_box Pixel,` for each line such as `PER_PIXEL(raster_box, …)`.
fn kernel_list(stages: &str) -> String {
    let camel_case = |name: &str| -> String {
        name.split('_').map(|word| word[..1].to_uppercase() + &word[1..].to_lowercase()).collect()
    };
    let entry = |line: &str| {
        let (sharing, arguments) = line.strip_prefix("PER_")?.split_once('(')?;
        let name = arguments.split(',').next()?;
        Some(format!("{} svx_{name} {},\n", camel_case(name), camel_case(sharing)))
    };
    let entries: String = stages.lines().filter_map(entry).collect();
    format!("macro_rules! for_all_kernels {{ ($callback:ident) => {{ $callback! {{\n{entries}}} }}; }}\n")
}

/// A checksum of everything that goes into the PTX, whatever the line endings.
fn digest(header: &str) -> io::Result<u32> {
    let mut paths = Vec::new();
    find_cuda_sources(Path::new("kernels"), &mut paths)?;
    paths.sort();
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(header.as_bytes());
    for path in paths {
        println!("cargo::rerun-if-changed={}", path.display());
        hasher.update(fs::read_to_string(path)?.replace('\r', "").as_bytes());
    }
    Ok(hasher.finalize())
}

fn find_cuda_sources(folder: &Path, found: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            println!("cargo::rerun-if-changed={}", path.display());
            find_cuda_sources(&path, found)?;
        } else if path.extension().is_some_and(|extension| extension == "cu" || extension == "cuh") {
            found.push(path);
        }
    }
    Ok(())
}
