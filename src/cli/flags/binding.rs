//! The flags that say how a volume follows its mesh.

use clap::{Args, ValueEnum};
use shellvox::glam::{DAffine3, DMat4};
use shellvox::{Alignment, CageKind, Error, ModelFiles, Result, Skinning, UvMapping};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum CageName {
    Auto,
    Shell,
    Solid,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum MappingName {
    /// The voxels lie around the mesh.
    Space,
    /// A small volume is tiled over the mesh.
    Uv,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum SkinningName {
    Linear,
    /// Dual quaternions.
    Dual,
}

#[derive(Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Cage")]
pub struct BindingFlags {
    /// What holds the voxels. auto takes the shell when it covers all that can be seen [default: auto].
    #[arg(long)]
    pub cage: Option<CageName>,
    /// How the volume comes to the mesh: auto, none, or the three rows of a matrix as 12 numbers [default: auto].
    #[arg(long, value_name = "HOW", value_parser = alignment, allow_hyphen_values = true)]
    align: Option<Alignment>,
    /// Subdivide the mesh along curved patches, so that it bends with no creases.
    #[arg(long)]
    pub smooth: bool,
    /// How a rig's joints are blended [default: as its file says].
    #[arg(long)]
    skinning: Option<SkinningName>,
    /// Where the voxels lie on the mesh [default: space].
    #[arg(long, requires = "mesh")]
    mapping: Option<MappingName>,
    /// With --mapping uv, how often the volume repeats along one unit of u and v [default: 1].
    #[arg(long, value_name = "N or U,V", value_parser = tiles, requires = "mapping")]
    tiles: Option<[f64; 2]>,
    /// With --mapping uv, how far it stands off the mesh, in world units [default: in proportion].
    #[arg(long, value_name = "LENGTH", requires = "mapping")]
    thickness: Option<f64>,
}

impl BindingFlags {
    pub fn apply(&self, files: &mut ModelFiles) -> Result<()> {
        files.cage = self.cage.map(|name| match name {
            CageName::Auto => CageKind::Auto,
            CageName::Shell => CageKind::Shell,
            CageName::Solid => CageKind::Solid,
        });
        files.skinning = self.skinning.map(|name| match name {
            SkinningName::Linear => Skinning::Linear,
            SkinningName::Dual => Skinning::DualQuaternion,
        });
        (files.alignment, files.mapping, files.smooth) = (self.align, self.uv_mapping()?, self.smooth);
        Ok(())
    }

    pub fn is_mapped(&self) -> bool {
        self.mapping == Some(MappingName::Uv)
    }

    fn uv_mapping(&self) -> Result<Option<UvMapping>> {
        let is_mapped = self.is_mapped();
        if is_mapped
            && (self.cage == Some(CageName::Solid)
                || matches!(self.align, Some(Alignment::Fixed(to)) if to != DAffine3::IDENTITY))
        {
            return Err(Error::input("--mapping uv puts a shell on the mesh itself", "leave out --cage and --align"));
        } else if !is_mapped && (self.tiles.is_some() || self.thickness.is_some()) {
            return Err(Error::input(
                "only a volume that is mapped by UVs has tiles and a thickness",
                "give --mapping uv",
            ));
        }
        let mut mapping = UvMapping::default();
        (mapping.tiles, mapping.thickness) = (self.tiles.unwrap_or(mapping.tiles), self.thickness);
        Ok(is_mapped.then_some(mapping))
    }

    /// The flags that were given, but for `--align` and `--smooth`.
    #[cfg(feature = "viewer")]
    pub fn arguments(&self) -> [(&'static str, Option<String>); 5] {
        fn name(choice: impl ValueEnum) -> Option<String> {
            choice.to_possible_value().map(|value| value.get_name().to_owned())
        }
        [
            ("--cage", self.cage.and_then(name)),
            ("--skinning", self.skinning.and_then(name)),
            ("--mapping", self.mapping.and_then(name)),
            ("--tiles", self.tiles.map(|[u, v]| format!("{u},{v}"))),
            ("--thickness", self.thickness.map(|thickness| thickness.to_string())),
        ]
    }
}

pub fn numbers(text: &str) -> Option<Vec<f64>> {
    text.split(',').map(|part| part.trim().parse().ok().filter(|number: &f64| number.is_finite())).collect()
}

fn alignment(text: &str) -> Result<Alignment, &'static str> {
    match (text, numbers(text).as_deref()) {
        ("auto", _) => Ok(Alignment::Auto),
        ("none", _) => Ok(Alignment::Fixed(DAffine3::IDENTITY)),
        (_, Some(rows)) if rows.len() == 12 || rows.get(12..) == Some(&[0.0, 0.0, 0.0, 1.0]) => {
            let matrix = DMat4::from_cols_slice(&[&rows[..12], &[0.0, 0.0, 0.0, 1.0]].concat());
            Ok(Alignment::Fixed(DAffine3::from_mat4(matrix.transpose())))
        }
        _ => Err("write auto, none, or a matrix's three rows as 12 numbers with commas between them"),
    }
}

fn tiles(text: &str) -> Result<[f64; 2], &'static str> {
    match numbers(text).as_deref() {
        Some(&[both]) => Ok([both; 2]),
        Some(&[u, v]) => Ok([u, v]),
        _ => Err("write one number, or two with a comma between them"),
    }
}
