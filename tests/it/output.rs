//! The files that `render` writes, and how a farm shares them out.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use shellvox::glam::Vec3;

use crate::support::command::{expect_exit, shellvox};
use crate::support::files::Folder;
use crate::support::pictures::read_png;

fn koi(folder: &Folder, arguments: &str) -> Command {
    let mut command = shellvox();
    command
        .current_dir(folder.path(""))
        .args("render builtin:koi --resolution 64 --size 81x45 --backend cpu".split(' '));
    command.args(arguments.split(' '));
    command
}

fn run(folder: &Folder, arguments: &str) -> Vec<String> {
    expect_exit(&mut koi(folder, arguments), 0).0.lines().map(str::to_owned).collect()
}

fn png(folder: &Folder, name: &str) -> Vec<u8> {
    read_png(&folder.path(name)).1.remove(0)
}

fn contents(folder: &Folder, name: &str) -> BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(folder.path(name)).unwrap().map(Result::unwrap);
    entries.map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap())).collect()
}

/// In the order of their names.
fn channels(folder: &Folder, name: &str) -> [Vec<f32>; 14] {
    let exr = exr::prelude::read_first_flat_layer_from_file(folder.path(name)).unwrap().layer_data.channel_data.list;
    std::array::from_fn(|n| exr[n].sample_data.values_as_f32().collect())
}

#[test]
fn at_rest_the_layers_of_an_exr_agree_with_the_camera() {
    let folder = Folder::new();
    run(&folder, "--frames 3 --rest-pose --samples 1 --eye 0,2,0.1 --target 0,0,0 -o a.exr");
    let [alpha, _, _, nx, ny, nz, x, y, z, _, depth, ..] = channels(&folder, "a.exr");
    let eye = Vec3::new(0.0, 2.0, 0.1);
    let seen: Vec<usize> = (0..alpha.len()).filter(|&at| alpha[at] > 0.0).collect();
    assert!(seen.len() > 200);
    for at in seen {
        // Matter at rest is at its rest position, so only the rounding of floats parts the two depths.
        let back = eye - Vec3::new(x[at], y[at], z[at]);
        assert!((depth[at] - back.dot(eye.normalize())).abs() < 1e-4, "{} at {back}", depth[at]);
        let normal = Vec3::new(nx[at], ny[at], nz[at]);
        assert!(normal.is_normalized() && normal.dot(back) > -1e-4, "{normal} at {back}");
    }
}

#[test]
fn a_deep_png_and_an_exr_hold_the_same_picture_as_a_plain_one() {
    let folder = Folder::new();
    for name in ["a.png", "b.png --bit-depth 16", "c.exr"] {
        run(&folder, &format!("--frames 3 --samples 2 --eye 0,2,0.1 --target 0,0,0 -o {name}"));
    }
    let (plain, deep) = (png(&folder, "a.png"), png(&folder, "b.png"));
    let words: Vec<f32> = deep.as_chunks().0.iter().map(|&word| f32::from(u16::from_be_bytes(word)) / 257.0).collect();
    assert!(words.iter().any(|word| (0.3..0.7).contains(&word.fract())));
    let exr = exr::prelude::read_first_flat_layer_from_file(folder.path("c.exr")).unwrap().layer_data.channel_data.list;
    let names: Vec<String> = exr.iter().map(|channel| channel.name.to_string()).collect();
    assert_eq!(names.join(" "), "A B G N.X N.Y N.Z Pref.X Pref.Y Pref.Z R Z albedo.B albedo.G albedo.R");
    let [a, _, _, _, ny, _, x, _, _, r, z, ..] = channels(&folder, "c.exr");
    for (at, pixel) in plain.chunks(4).enumerate().filter(|(_, pixel)| pixel[3] > 0) {
        assert!(pixel.iter().zip(&words[4 * at..]).all(|(&byte, word)| (f32::from(byte) - word).abs() < 0.7));
        let encoded = 255.0 * (1.055 * (r[at] / a[at]).min(1.0).powf(1.0 / 2.4) - 0.055);
        assert!((255.0 * a[at] - f32::from(pixel[3])).abs() < 0.7 && (encoded - f32::from(pixel[0])).abs() < 1.0);
    }
    // The koi lies along the picture's rows, a unit long, and shows its back.
    let mean = |values: &[f32], columns: std::ops::Range<usize>| {
        let seen = (0..z.len()).filter(|&at| z[at] < 3.0 && columns.contains(&(at % 81)));
        seen.clone().map(|at| values[at]).sum::<f32>() / seen.count() as f32
    };
    let means = [mean(&x, 30..31), mean(&x, 50..51), mean(&ny, 0..81)];
    assert!(z[0] == 1e10 && (means[1] - means[0] - 0.47).abs() < 0.07 && means[2] > 0.5, "{means:?}");
}

#[test]
fn the_albedo_of_an_exr_is_the_unlit_picture_and_tracing_changes_no_layer() {
    let folder = Folder::new();
    let common = "--frames 3 --samples 3 --aperture 0.1";
    run(&folder, &format!("{common} --shading unlit -o unlit.exr"));
    run(&folder, &format!("{common} --shading traced --exposure 2 --tone filmic -o traced.exr"));
    let [unlit, traced] = ["unlit.exr", "traced.exr"].map(|name| channels(&folder, name));
    assert!(traced[11..] == [1, 2, 9].map(|color| unlit[color].clone()) && unlit[9].iter().sum::<f32>() > 100.0);
    assert!(traced[3..9] == unlit[3..9] && traced[10] == unlit[10] && traced[9] != unlit[9]);
}

#[test]
fn a_gif_has_one_palette_and_keeps_the_pace() {
    let folder = Folder::new();
    for background in ["transparent", "336699"] {
        run(&folder, &format!("--frames 0-11 --background {background} -o a.gif"));
        run(&folder, &format!("--frames 0-11 --background {background} -o a.apng"));
        let mut gif = gif::DecodeOptions::new().read_info(File::open(folder.path("a.gif")).unwrap()).unwrap();
        let (palette, mut delay) = (gif.global_palette().unwrap().to_vec(), 0);
        for exact in read_png(&folder.path("a.apng")).1 {
            let frame = gif.read_next_frame().unwrap().unwrap();
            assert!(frame.palette.is_none());
            delay += frame.delay;
            for (&index, pixel) in frame.buffer.iter().zip(exact.chunks(4)) {
                assert_eq!(frame.transparent == Some(index), pixel[3] < 128);
                assert!(
                    pixel[3] < 128
                        || (0..3).all(|part| palette[3 * usize::from(index) + part].abs_diff(pixel[part]) < 24)
                );
            }
        }
        assert!(delay == 50 && gif.read_next_frame().unwrap().is_none());
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn peers_play_the_mp4_and_read_the_exr() {
    let folder = Folder::new();
    run(&folder, "--frames 0-5 --background 3366cc -o a:b/a.mp4");
    run(&folder, "--frames 5 --background 3366cc -o a.exr");
    run(&folder, "--frames 5 --background 3366cc -o a.png");
    assert_eq!(contents(&folder, "a:b").len(), 1);
    let entries =
        "-v error -of csv -show_entries stream=codec_name,color_range,color_space,color_transfer,color_primaries";
    let (stream, _) = expect_exit(Command::new("ffprobe").args(entries.split(' ')).arg(folder.path("a:b/a.mp4")), 0);
    assert_eq!(stream.trim(), "stream,h264,tv,bt709,iec61966-2-1,bt709");
    for (input, frames) in [("-i file:a:b/a.mp4", 6), ("-apply_trc iec61966_2_1 -i a.exr", 1)] {
        let arguments = format!("-v error {input} -vf format=rgba,crop=81:45:0:0 -f rawvideo -");
        let decoded =
            Command::new("ffmpeg").current_dir(folder.path("")).args(arguments.split(' ')).output().unwrap().stdout;
        let exact = png(&folder, "a.png");
        assert_eq!(decoded.len(), frames * exact.len());
        // An MP4 keeps colour at half size, which blurs it at the edges of so small a picture.
        let mut errors: Vec<u8> = decoded.iter().rev().zip(exact.iter().rev()).map(|(a, &b)| a.abs_diff(b)).collect();
        errors.sort_unstable();
        let [most, nearly_all] = [70, 95].map(|percent| errors[errors.len() * percent / 100]);
        assert!(most <= 3 && nearly_all <= 32, "{input}: {most}, {nearly_all}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn an_mp4_that_fails_or_is_killed_leaves_no_file() {
    use std::os::unix::fs::symlink;

    // The shell stands in for ffmpeg, and so runs the file that ffmpeg's first value names.
    for (script, code) in [("echo no encoder >&2; exit 1", Some(3)), ("kill -9 $PPID", None)] {
        let folder = Folder::new();
        folder.write("error", script);
        symlink("/bin/sh", folder.path("ffmpeg")).unwrap();
        let output = koi(&folder, "--frames 0 -o out/a.mp4").env("PATH", folder.path("")).output().unwrap();
        assert_eq!((output.status.code(), contents(&folder, "out").len()), (code, 0), "{output:?}");
    }
}

#[test]
fn what_cannot_be_written_is_refused_and_leaves_nothing() {
    let folder = Folder::new();
    let stderr = expect_exit(koi(&folder, "-o a.mp4").env("PATH", ""), 3).1;
    assert!(stderr.contains("a.mp4: cannot run ffmpeg") && stderr.contains("install it"), "{stderr}");
    for (arguments, cause) in [
        ("-o a.gif --chunk 1/2", "cannot be shared"),
        ("-o a.#.png --chunk 0/2", "counted from 1"),
        ("-o a.#.png --chunk 3/2", "counted from 1"),
        ("-o a.#.exr --bit-depth 16", "only a .png"),
        ("-o a.#.gif", "loop.gif"),
        ("-o a.#.png --shutter 1 --samples 1", "cannot blur"),
        ("-o a.#.png --shutter=-1", "shutter"),
        ("-o a.#.png --exposure 99", "-20 to 20"),
        ("-o a.#.png --ground=0,0,0,1", "no direction"),
    ] {
        assert!(expect_exit(&mut koi(&folder, arguments), 2).1.contains(cause), "{arguments}");
    }
    assert!(contents(&folder, "").is_empty());
}

#[test]
fn a_turntable_draws_each_frame_from_each_side() {
    let folder = Folder::new();
    let names = run(&folder, "--frames 1,2 --turntable 2 --eye 1,1,2 --target 0,0,0 -o koi.##.png");
    assert_eq!(names, ["koi_00.01.png", "koi_01.01.png", "koi_00.02.png", "koi_01.02.png"]);
    run(&folder, "--frames 2 --eye -1,1,-2 --target 0,0,0 -o behind.png");
    let (turned, behind) = (png(&folder, "koi_01.02.png"), png(&folder, "behind.png"));
    assert!(
        turned.iter().zip(&behind).filter(|(a, b)| a.abs_diff(**b) > 2).count() < 20
            && behind != png(&folder, "koi_00.02.png")
    );
    assert_eq!(run(&folder, "--frames 1,2 --turntable 2 -o a.apng"), ["a_00.apng", "a_01.apng"]);
    assert_eq!(run(&folder, "--frames 1 --turntable 8 -o spin.apng"), ["spin.apng"]);
    let spin = read_png(&folder.path("spin.apng")).1;
    let is_border = |at: &usize| [0, 80].contains(&(at % 81)) || [0, 44].contains(&(at / 81));
    assert!(
        spin.len() == 8
            && spin.iter().all(|picture| (0..81 * 45).filter(is_border).all(|at| picture[4 * at + 3] < 128))
    );
}

#[test]
fn chunks_make_up_a_single_run_byte_for_byte_with_no_home() {
    let (folder, job) = (Folder::new(), "--frames 1-5 --samples 2 --shutter 0.5 --ground");
    run(&folder, &format!("{job} -o whole/#.exr"));
    for (chunk, count) in [("3/3", 2), ("1/3", 1), ("2/3", 2), ("1/9", 0)] {
        let mut command = koi(&folder, &format!("{job} -o parts/#.exr --chunk {chunk}"));
        let stdout = expect_exit(command.env_clear().env("HOME", "/dev/null").env("TMPDIR", "/dev/null"), 0).0;
        assert_eq!(stdout.lines().count(), count);
    }
    assert!(contents(&folder, "parts") == contents(&folder, "whole"));
}

#[cfg(unix)]
#[test]
fn sigterm_leaves_whole_files_and_a_second_run_adds_the_rest() {
    use std::os::unix::process::ExitStatusExt;
    let (folder, job) = (Folder::new(), "--samples 8 --skip-existing");
    let mut child =
        koi(&folder, &format!("{job} -o parts/##.png")).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    lines.next();
    expect_exit(Command::new("sh").args(["-c", &format!("kill {}", child.id())]), 0);
    let (printed, output) = (1 + lines.count(), child.wait_with_output().unwrap());
    assert!(
        output.status.signal() == Some(15) && String::from_utf8_lossy(&output.stderr).contains("stopped by SIGTERM")
    );
    assert!(printed < 48 && contents(&folder, "parts").len() == printed);
    assert_eq!(run(&folder, &format!("{job} -o parts/##.png")).len(), 48 - printed);
    run(&folder, &format!("{job} -o whole/##.png"));
    assert!(contents(&folder, "parts") == contents(&folder, "whole"));
}

#[test]
fn a_turntable_keeps_fractional_numbers_whole_and_has_a_limit() {
    let folder = Folder::new();
    assert_eq!(run(&folder, "--frames 1.5 --turntable 2 --samples 1 -o a#.png"), ["a1.5_00.png", "a1.5_01.png"]);
    let stderr = expect_exit(&mut koi(&folder, "--frames 0-40x0.001 --turntable 3600 -o a#.png"), 2).1;
    assert!(stderr.contains("a#.png") && stderr.contains("in parts"), "{stderr}");
}

#[test]
fn an_empty_file_is_not_done() {
    let folder = Folder::new();
    folder.write("1.png", "");
    folder.write("2.png", "a picture");
    assert_eq!(run(&folder, "--frames 1-2 --samples 1 --skip-existing -o #.png"), ["1.png"]);
}
