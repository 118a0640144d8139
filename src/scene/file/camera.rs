//! The `[camera]` table of a scene file.

use glam::DVec3;
use toml::Spanned;

use super::{Source, tables};
use crate::scene::camera_path::{CameraPath, Key, Turntable};
use crate::{Camera, CameraOptions, Error, Lens, Result, Scene};

pub fn read(
    source: Source,
    camera: &Spanned<tables::Camera>,
    options: &CameraOptions,
    scene: &Scene,
) -> Result<CameraPath> {
    let table = camera.get_ref();
    let lens = source.at(camera, options.lens(Lens::default()))?;
    let target = options.target.unwrap_or(scene.centre());
    let default = Camera { eye: options.eye.unwrap_or(DVec3::NAN), target, up: options.up.unwrap_or(scene.up()), lens };
    let camera_path = match (&table.turntable, &table.key[..], options.eye) {
        (turntable, keys, _) if let Some(name) = &options.name => {
            let is_alone = *options == CameraOptions { name: Some(name.clone()), ..CameraOptions::default() };
            match is_alone && turntable.is_none() && keys.is_empty() {
                true => Ok(CameraPath::Named(name.clone())),
                false => Err(Error::input("a rig's camera has its own place and lens", "give its name alone")),
            }
        }
        (Some(_), _, _) if options.up.is_some() => {
            Err(Error::input("a turntable turns about the scene's up", "give that"))
        }
        (Some(turntable), [], None) => Ok(CameraPath::Turntable(Turntable {
            seconds: turntable.seconds.unwrap_or(8.0),
            elevation_degrees: turntable.elevation.unwrap_or(20.0),
            target: Some(target),
            distance: turntable.distance,
            lens,
        })),
        (None, [], Some(_)) => Ok(CameraPath::still(default)),
        (None, [_, ..], _) => Ok(CameraPath::Keys(keys(source, &table.key, default)?)),
        _ => Err(Error::input("a camera has an eye, keys or a turntable", "give it one of those")),
    };
    source.at(
        camera,
        camera_path.and_then(|camera_path| {
            camera_path.camera_at(0.0, scene, [16, 9])?.viewpoint([16, 9]).map(|_| camera_path)
        }),
    )
}

/// What a key leaves out, it takes from the key before.
fn keys(source: Source, tables: &[Spanned<tables::Key>], default: Camera) -> Result<Vec<Key>> {
    let mut keys: Vec<Key> = Vec::new();
    for table in tables {
        let key = |&tables::Key { time, eye, target, up, fov, ortho, tension, continuity, bias }: &tables::Key| {
            let last = keys.last().map_or(default, |key| key.camera);
            let [eye, target, up] = [(eye, last.eye), (target, last.target), (up, last.up)]
                .map(|(given, last)| given.map_or(last, DVec3::from));
            let camera = Camera {
                eye,
                target,
                up,
                lens: CameraOptions { fov, ortho, ..CameraOptions::default() }.lens(last.lens)?,
            };
            camera.viewpoint([16, 9])?;
            if !time.is_finite() || keys.last().is_some_and(|key| key.time >= time) {
                Err(Error::input("the key is no later than the one before", "give the keys rising times"))
            } else if !keys.is_empty() && std::mem::discriminant(&camera.lens) != std::mem::discriminant(&last.lens) {
                Err(Error::input("the key has another kind of lens", "give all keys fov, or all ortho"))
            } else if ![tension, continuity, bias].iter().all(|number| number.abs() <= 1.0) {
                Err(Error::input("the key's tension, continuity or bias is out of range", "keep each from -1 to 1"))
            } else {
                Ok(Key { time, camera, tension, continuity, bias })
            }
        };
        keys.push(source.at(table, key(table.get_ref()))?);
    }
    Ok(keys)
}
