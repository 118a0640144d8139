//! Builds .vox files chunk by chunk.

pub fn words(numbers: &[i32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

pub fn chunk(id: &str, content: &[u8]) -> Vec<u8> {
    [id.as_bytes(), &words(&[content.len() as i32, 0]), content].concat()
}

pub fn dictionary(pairs: &[(&str, &str)]) -> Vec<u8> {
    let texts = pairs.iter().flat_map(|&(key, value)| [key, value]);
    let texts = texts.flat_map(|text| [words(&[text.len() as i32]), text.into()].concat());
    words(&[pairs.len() as i32]).into_iter().chain(texts).collect()
}

pub fn model(size: [i32; 3], voxels: &[[u8; 4]]) -> Vec<u8> {
    [chunk("SIZE", &words(&size)), chunk("XYZI", &[&words(&[voxels.len() as i32]), voxels.as_flattened()].concat())]
        .concat()
}

/// The colour that [`palette`] gives an index.
pub fn color(index: u8) -> [u8; 3] {
    [index, 255 - index, index.wrapping_mul(37)]
}

pub fn palette() -> Vec<u8> {
    let entries = (1..=256).map(|index| color(index as u8)).flat_map(|[r, g, b]| [r, g, b, 255]);
    chunk("RGBA", &entries.collect::<Vec<u8>>())
}

pub fn material(index: i32, pairs: &[(&str, &str)]) -> Vec<u8> {
    chunk("MATL", &[words(&[index]), dictionary(pairs)].concat())
}

pub fn file(version: i32, chunks: &[Vec<u8>]) -> Vec<u8> {
    let children = chunks.concat();
    [b"VOX ", &words(&[version])[..], b"MAIN", &words(&[0, children.len() as i32]), &children].concat()
}
