//! The viewer, as its users meet it. Tests with `desktop` in their names need Xvfb, xdotool, xclip and Chromium.

mod browser;
mod desk;
mod desktop_page;
mod desktop_page_controls;
mod desktop_page_sessions;
mod desktop_window;
mod desktop_window_controls;
mod models;
mod page;
mod screen;
mod server;

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use shellvox::glam::DVec3;
use tempfile::TempDir;

use crate::support::command::{expect_exit, shellvox};
use crate::support::pictures::read_png;

/// A name that a page or a shell could mistake for code.
const VOLUME: &str = "<b>koi & 'co'.nrrd";

/// A process that ends with the test.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

impl Running {
    /// Starts a program, and returns its first line too.
    fn with_first_line(command: &mut Command) -> (Self, String) {
        let mut running =
            Self(command.stdout(Stdio::piped()).spawn().unwrap_or_else(|error| panic!("{command:?}: {error}")));
        let mut line = String::new();
        BufReader::new(running.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        (running, line.trim().to_owned())
    }

    /// Waits until the process passes a whole second without using the processor.
    fn comes_to_rest(&self) {
        let ticks = || {
            let stat = std::fs::read_to_string(format!("/proc/{}/stat", self.0.id())).unwrap();
            stat.rsplit(')').next().unwrap().split_whitespace().skip(11).take(2).collect::<Vec<_>>().join(" ")
        };
        eventually("the viewer uses no processor time", || {
            let before = ticks();
            std::thread::sleep(Duration::from_secs(1));
            (ticks() == before).then_some(())
        });
    }
}

/// Asks until there is an answer.
#[track_caller]
fn eventually<T>(what: &str, mut ask: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(answer) = ask() {
            return answer;
        }
        assert!(start.elapsed() < Duration::from_secs(60), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}

/// A folder with the small koi in it. Its frames are 1 to 12.
fn koi_folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    for file in std::fs::read_dir("data/koi").unwrap().map(Result::unwrap) {
        let name = if file.file_name() == "koi.nrrd" { VOLUME.into() } else { file.file_name() };
        std::fs::copy(file.path(), folder.path().join(name)).unwrap();
    }
    folder
}

fn view(folder: &Path) -> Command {
    let mut command = shellvox();
    command.current_dir(folder).args([
        "view",
        VOLUME,
        "--mesh",
        "swim.##.obj",
        "--rest",
        "rest.obj",
        "--backend",
        "cpu",
    ]);
    command
}

/// A server and its address. Each picture's command opens the koi again, which is faster without its parts.
fn serve(folder: &Path) -> (Running, String) {
    serving(view(folder).args(["--parts", "off"]).stderr(Stdio::null()))
}

/// Views any file, with one sample a pixel.
fn view_file(file: &Path) -> Command {
    let mut command = shellvox();
    command.arg("view").arg(file).args(["--backend", "cpu", "--samples", "1"]).stderr(Stdio::null());
    command
}

/// A server for what a command views, and its address.
fn serving(command: &mut Command) -> (Running, String) {
    Running::with_first_line(command.args(["--serve", "localhost:0"]))
}

/// An opaque picture.
#[derive(PartialEq)]
struct Image {
    size: [u32; 2],
    pixels: Vec<[u8; 3]>,
}

impl Image {
    fn open(path: &Path) -> Self {
        let (size, mut pictures) = read_png(path);
        let bytes = pictures.remove(0);
        let pixels =
            bytes.chunks(bytes.len() / (size[0] * size[1]) as usize).map(|pixel| [pixel[0], pixel[1], pixel[2]]);
        Self { size, pixels: pixels.collect() }
    }

    fn decode(png: &[u8]) -> Self {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, png).unwrap();
        Self::open(file.path())
    }

    /// Whether `other` lies in the top left corner, pixel for pixel.
    fn starts_with(&self, other: &Self) -> bool {
        let mut rows = self.pixels.chunks(self.size[0] as usize).zip(other.pixels.chunks(other.size[0] as usize));
        self.size[1] >= other.size[1] && rows.all(|(row, start)| row.starts_with(start))
    }

    fn count(&self, wanted: impl Fn([u8; 3]) -> bool) -> usize {
        self.pixels.iter().filter(|&&pixel| wanted(pixel)).count()
    }
}

/// A `render` command that the viewer gave.
#[derive(Debug, PartialEq)]
struct Copied(Vec<String>);

impl Copied {
    fn new(line: &str) -> Self {
        Self(shlex::split(line).unwrap())
    }

    fn flag(&self, name: &str) -> &str {
        self.0.iter().skip_while(|word| *word != name).nth(1).map_or("", String::as_str)
    }

    fn has(&self, name: &str) -> bool {
        self.0.iter().any(|word| word == name)
    }

    /// Whether the eye lies in this direction from the target.
    fn looks_from(&self, side: DVec3) -> bool {
        (self.point("--eye") - self.point("--target")).normalize().abs_diff_eq(side, 1e-9)
    }

    fn point(&self, name: &str) -> DVec3 {
        DVec3::from_slice(&self.flag(name).split(',').map(|part| part.parse().unwrap()).collect::<Vec<_>>())
    }

    fn frame(&self) -> f64 {
        self.flag("--frames").parse().unwrap()
    }

    /// How far the camera has gone round the model since `earlier`, in heights of a drag to the right.
    fn turn_since(&self, earlier: &Self) -> f64 {
        let bearing = |copied: &Self| {
            let back = copied.point("--eye") - copied.point("--target");
            back.x.atan2(back.z)
        };
        (bearing(earlier) - bearing(self)) / std::f64::consts::PI
    }

    /// Runs it in another folder. The picture must show something.
    fn render(&self) -> Image {
        let folder = TempDir::new().unwrap();
        let (name, _) = expect_exit(shellvox().args(&self.0[1..]).current_dir(&folder), 0);
        let image = Image::open(&folder.path().join(PathBuf::from(name.trim())));
        assert!(image.count(|pixel| pixel != image.pixels[0]) > 200, "{self:?}");
        image
    }
}

#[test]
fn without_a_display_view_points_to_the_server_and_render_loads_no_window_library() {
    let folder = koi_folder();
    let blind = |command: &mut Command| _ = command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
    let (mut viewing, mut rendering) = (view(folder.path()), shellvox());
    blind(&mut viewing);
    let (_, error) = expect_exit(&mut viewing, 3);
    assert!(error.contains("no display") && error.contains("--serve"), "{error}");

    blind(&mut rendering);
    rendering.current_dir(&folder).args(["render", VOLUME, "--size", "32x32", "--backend", "cpu", "-o", "a.png"]);
    let (_, libraries) = expect_exit(rendering.env("LD_DEBUG", "files"), 0);
    assert!(libraries.contains("libc.so"));
    for library in ["libX", "libxcb", "wayland", "xkb", "vulkan", "libEGL", "libGL"] {
        assert!(!libraries.contains(library), "{library}");
    }
}

#[test]
fn the_bench_times_both_front_ends() {
    let (report, _) = expect_exit(view(koi_folder().path()).args(["--bench", "8", "--size", "96x64"]), 0);
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    for (row, name) in [0, 1].map(|row| &report["front_ends"][row]).into_iter().zip(["window", "server"]) {
        assert_eq!(row["front_end"], name);
        assert!(row["frames_a_second"].as_f64().unwrap() > 0.0 && row["median_latency_ms"].as_f64().unwrap() > 0.0);
    }
}
