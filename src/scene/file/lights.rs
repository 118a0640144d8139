//! The `[[light]]` tables of a scene file.

use glam::Vec3;
use toml::Spanned;

use super::{Source, tables};
use crate::{Error, Light, LightKind, Result};

pub fn read(source: Source, tables: &[Spanned<tables::Light>]) -> Result<Vec<Light>> {
    let light = |table: &tables::Light| {
        let kind = match (table.sun, table.point, table.sky) {
            (Some(toward), None, false) => LightKind::Sun(toward.into()),
            (None, Some(position), false) => LightKind::Point(position.into()),
            (None, None, true) => LightKind::Sky,
            _ => return Err(Error::input("a light is a sun, a point or the sky", "give it one of those keys")),
        };
        let color = table.color.map_or(Vec3::ONE, Vec3::from) * table.strength.unwrap_or(1.0);
        let usual = Light::new(kind, 1.0);
        let angle_degrees = table.angle.unwrap_or(usual.angle_degrees);
        let light = Light { color, casts_shadows: table.shadows.unwrap_or(true), angle_degrees, ..usual };
        Light::check(&[light]).map(|()| light)
    };
    tables.iter().map(|table| source.at(table, light(table.get_ref()))).collect()
}
