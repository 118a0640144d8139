//! The lights and the camera of a scene file.

use glam::{DVec3, Vec3};
use toml::Spanned;

use super::{Source, tables};
use crate::scene::flight::{Flight, Key, Turntable};
use crate::{Camera, Error, Lens, Light, LightKind, Result, Scene};

pub fn lights(source: Source, tables: &[Spanned<tables::Light>]) -> Result<Vec<Light>> {
    let light = |table: &tables::Light| {
        let kind = match (table.sun, table.point, table.sky) {
            (Some(toward), None, false) => LightKind::Sun(toward.into()),
            (None, Some(position), false) => LightKind::Point(position.into()),
            (None, None, true) => LightKind::Sky,
            _ => return Err(Error::input("a light is a sun, a point or the sky", "give it one of those keys")),
        };
        let color = table.color.map_or(Vec3::ONE, Vec3::from) * table.strength.unwrap_or(1.0);
        let light = Light { kind, color, casts_shadows: table.shadows.unwrap_or(true) };
        Light::check(&[light]).map(|()| light)
    };
    tables.iter().map(|table| source.at(table, light(table.get_ref()))).collect()
}

fn lens(fov: Option<f64>, ortho: Option<f64>, usual: Lens) -> Result<Lens> {
    match (fov, ortho) {
        (Some(_), Some(_)) => Err(Error::input("a camera has both fov and ortho", "keep one")),
        (Some(fov_degrees), None) => Ok(Lens::Perspective { fov_degrees }),
        (None, ortho) => Ok(ortho.map_or(usual, |height| Lens::Orthographic { height })),
    }
}

pub fn flight(source: Source, camera: &Spanned<tables::Camera>, scene: &Scene) -> Result<Flight> {
    let (table, bounds) = (camera.get_ref(), scene.bounds());
    let lens = source.at(camera, lens(table.fov, table.ortho, Lens::default()))?;
    let target = table.target.map_or(if bounds.is_empty() { DVec3::ZERO } else { bounds.centre() }, DVec3::from);
    let usual = Camera { eye: table.eye.map_or(DVec3::NAN, DVec3::from), target, up: scene.up(), lens };
    let flight = match (&table.turntable, &table.key[..], table.eye) {
        (Some(own), [], None) => Ok(Flight::Turntable(Turntable {
            seconds: own.seconds.unwrap_or(8.0),
            elevation_degrees: own.elevation.unwrap_or(20.0),
            target: Some(target),
            distance: own.distance,
            lens,
        })),
        (None, [], Some(_)) => Ok(Flight::still(usual)),
        (None, [_, ..], _) => Ok(Flight::Keys(keys(source, &table.key, usual)?)),
        _ => Err(Error::input("a camera has an eye, keys or a turntable", "give it one of those")),
    };
    source
        .at(camera, flight.and_then(|flight| flight.camera_at(0.0, scene, [16, 9])?.viewpoint([16, 9]).map(|_| flight)))
}

/// What a key leaves out, it takes from the key before.
fn keys(source: Source, tables: &[Spanned<tables::Key>], usual: Camera) -> Result<Vec<Key>> {
    let mut keys: Vec<Key> = Vec::new();
    for table in tables {
        let key = |&tables::Key { time, eye, target, up, fov, ortho, tension, continuity, bias }: &tables::Key| {
            let last = keys.last().map_or(usual, |key| key.camera);
            let [eye, target, up] = [(eye, last.eye), (target, last.target), (up, last.up)]
                .map(|(own, last)| own.map_or(last, DVec3::from));
            let camera = Camera { eye, target, up, lens: lens(fov, ortho, last.lens)? };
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
