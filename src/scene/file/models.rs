//! The `[[model]]` tables of a scene file.

use std::path::{Path, PathBuf};

use glam::{DAffine3, DMat4, DVec3};
use toml::Spanned;

use super::{Source, tables};
use crate::formats::vertex_colors;
use crate::{
    Alignment, Appearance, CageKind, Error, Model, ModelFiles, OpenOptions, Result, Skinning, Style, UvMapping, Wave,
    WaveWeights, Window,
};

/// A model with no name has that of its volume's file, up to the first dot.
pub fn names(source: Source, models: &[Spanned<tables::Model>]) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for model in models {
        let volume =
            model.get_ref().volume.as_deref().ok_or_else(|| Error::input("the model has no volume", "name one"));
        let stem = source.at(model, volume)?.file_prefix().unwrap_or_default().to_string_lossy();
        let name = model.get_ref().name.clone().unwrap_or(stem.trim_start_matches("builtin:").to_owned());
        if names.contains(&name) {
            return source.at(model, Err(Error::input(format!("two models are named {name:?}"), "give each a name")));
        }
        names.push(name);
    }
    Ok(names)
}

pub fn open(scene: &Path, model: &tables::Model) -> Result<Model> {
    let beside = |path: &PathBuf| match scene.parent() {
        Some(folder) if !path.to_string_lossy().starts_with("builtin:") => folder.join(path),
        _ => path.clone(),
    };
    let (volume, mesh) = (model.volume.as_ref().map(beside).unwrap_or_default(), model.mesh.as_ref().map(beside));
    let style =
        model.look.as_deref().map(|name| Style::named(name).map_or_else(|| Style::open(beside(&name.into())), Ok));
    let (style, usual) = (style.transpose()?, Appearance::default());
    let window = model.window.map(|[level, width]| Window { level, width });
    let appearance = Appearance { style, window, density: model.density.unwrap_or(usual.density) };
    let mapping =
        model.mapping.as_ref().map(|own| UvMapping { tiles: own.tiles.unwrap_or([1.0; 2]), thickness: own.thickness });
    if mapping.is_some() && (mesh.is_none() || !model.wave.is_empty()) {
        return Err(Error::input("a mapping needs a mesh with UVs, and takes no waves", "give such a mesh"));
    }
    Model::load(&ModelFiles {
        waves: model.wave.iter().map(|own| wave(own, mesh.as_deref().unwrap_or(&volume))).collect::<Result<_>>()?,
        volume,
        mesh,
        rest: model.rest.as_ref().map(beside),
        resolution: model.resolution,
        options: OpenOptions { grid: model.grid.clone() },
        appearance: (appearance != usual).then_some(appearance),
        fps: model.fps,
        clip: model.clip.as_ref().map(tables::ClipName::text),
        skinning: model.skinning.map(|own| match own {
            tables::Skinning::Linear => Skinning::Linear,
            tables::Skinning::Dual => Skinning::DualQuaternion,
        }),
        cage: model.cage.map(|own| match own {
            tables::Cage::Auto => CageKind::Auto,
            tables::Cage::Shell => CageKind::Shell,
            tables::Cage::Solid => CageKind::Solid,
        }),
        alignment: model.align.map(alignment),
        smooth: model.smooth,
        triangles: None,
        mapping,
    })
}

fn alignment(align: tables::Align) -> Alignment {
    match align {
        tables::Align::Named(tables::AlignName::Auto) => Alignment::Auto,
        tables::Align::Named(tables::AlignName::None) => Alignment::Fixed(DAffine3::IDENTITY),
        tables::Align::Rows(rows) => {
            let matrix = DMat4::from_cols_slice(&[&rows[..], &[0.0, 0.0, 0.0, 1.0]].concat());
            Alignment::Fixed(DAffine3::from_mat4(matrix.transpose()))
        }
    }
}

fn wave(table: &tables::Wave, mesh: &Path) -> Result<Wave> {
    let usual = Wave::default();
    let weights = match (table.ramp, table.color) {
        (Some(_), Some(_)) => return Err(Error::input("a wave has both a ramp and a color", "keep one")),
        (Some(ends), None) => WaveWeights::Ramp(ends.map(DVec3::from)),
        (None, Some(channel)) => {
            WaveWeights::Vertices(vertex_colors(mesh)?.iter().map(|color| color[channel as usize].into()).collect())
        }
        (None, None) => WaveWeights::Even,
    };
    let travel = match (table.along, table.wavelength) {
        (Some(along), Some(wavelength)) => DVec3::from(along).normalize() / wavelength,
        (None, None) => DVec3::ZERO,
        _ => return Err(Error::input("a wave that travels needs both along and wavelength", "give both")),
    };
    Ok(Wave {
        pivot: table.pivot.into(),
        axis: table.axis.map_or(usual.axis, DVec3::from),
        amplitude_degrees: table.amplitude.unwrap_or(usual.amplitude_degrees),
        frequency: table.frequency.unwrap_or(usual.frequency),
        phase: table.phase,
        travel,
        mirror: table.mirror.map(DVec3::from),
        weights,
    })
}
