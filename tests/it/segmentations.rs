//! 3D Slicer's segmentations whose segments overlap.

use std::io::Read;
use std::path::Path;

use shellvox::{Model, Volume};

use crate::support::files::Folder;
use crate::support::pictures::cube_colors;
use crate::support::warnings::with_warnings;

/// For each of a row's voxels, its value in three layers. The last has one that no segment claims.
const STACKS: [[u8; 3]; 7] = [[1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 0, 0], [2, 1, 1], [0, 0, 1], [0, 0, 9]];
const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];
const BLUE: [u8; 3] = [0, 0, 255];

/// A segment's name and colour, and then its layer and its value.
const SEGMENTS: [(&str, &str, [u8; 2]); 4] =
    [("liver", "1 0 0", [0, 1]), ("tumour", "0 0 1", [1, 1]), ("vessel", "0 1 0", [2, 1]), ("cyst", "1 1 1", [0, 2])];

/// Without `has_keys`, it is as before Slicer 4.11: a layer of ones for each segment.
fn open(folder: &Folder, has_keys: bool) -> Volume {
    let mut header = "NRRD0004\ntype: uchar\ndimension: 4\nspace: LPS\nsizes: 3 7 1 1\nencoding: raw\n\
        space directions: none (1,0,0) (0,1,0) (0,0,1)\nkinds: list domain domain domain\n"
        .to_owned();
    for (n, (name, color, [layer, value])) in SEGMENTS[..if has_keys { 4 } else { 3 }].iter().enumerate() {
        header += &format!("Segment{n}_ID:=id{n}\nSegment{n}_Name:={name}\nSegment{n}_Color:={color}\n");
        if has_keys {
            header += &format!("Segment{n}_Layer:={layer}\nSegment{n}_LabelValue:={value}\n");
        }
    }
    Volume::open(folder.write("a.seg.nrrd", [header.as_bytes(), b"\n", STACKS.as_flattened()].concat())).unwrap()
}

/// The header and the voxels of a file that shellvox wrote.
fn written(volume: &Volume, path: &Path) -> (String, Vec<u8>) {
    volume.save(path).unwrap();
    let (bytes, mut voxels) = (std::fs::read(path).unwrap(), Vec::new());
    let end = bytes.windows(2).position(|pair| pair == b"\n\n").unwrap() + 2;
    flate2::read::GzDecoder::new(&bytes[end..]).read_to_end(&mut voxels).unwrap();
    (String::from_utf8(bytes[..end].to_vec()).unwrap(), voxels)
}

#[test]
fn every_layer_is_drawn_and_the_later_one_covers() {
    for has_keys in [true, false] {
        let (volume, warnings) = with_warnings(|| open(&Folder::new(), has_keys));
        let colors = cube_colors(&volume);
        assert_eq!(colors[..5], [RED, BLUE, BLUE, GREEN, GREEN]);
        let names = Vec::from_iter(volume.parts().unwrap().into_iter().map(|part| part.name));
        assert!(names.len() == 5 && ["liver", "tumour", "vessel"].iter().all(|name| names.contains(&name.to_string())));
        assert_eq!(warnings, "");
    }
}

#[test]
fn every_segment_keeps_its_voxels_through_other_formats() {
    let folder = Folder::new();
    for via in ["b.nrrd", "b.svx", "b.nii"] {
        let ((), warnings) = with_warnings(|| open(&folder, true).save(folder.path(via)).unwrap());
        assert_eq!(warnings.contains("segments that overlap"), via == "b.nii");
        let (header, voxels) = written(&Volume::open(folder.path(via)).unwrap(), &folder.path("c.seg.nrrd"));
        assert!(voxels == STACKS.as_flattened() && header.contains("kinds: list domain"), "{via}: {voxels:?}");
        for (name, _, [layer, value]) in SEGMENTS {
            let segment = header.lines().find_map(|line| line.strip_suffix(&format!("Name:={name}"))).unwrap();
            let keys = format!("{segment}LabelValue:={value}\n{segment}Layer:={layer}\n");
            assert!(header.contains(&keys), "{via}: {header}");
        }
    }
}

#[test]
fn a_hidden_segment_leaves_those_that_it_overlaps() {
    let folder = Folder::new();
    let model = Model::still(open(&folder, true)).unwrap();
    let shown = model.with_hidden(&model.find_parts("tumour").unwrap()).unwrap();
    assert_eq!(cube_colors(shown.volume())[..2], [RED; 2]);
    let expected = STACKS.map(|[first, _, last]| [first, 0, last]);
    assert_eq!(written(shown.volume(), &folder.path("b.nrrd")).1, expected.as_flattened());
}
