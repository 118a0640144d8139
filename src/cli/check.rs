//! `shellvox check`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use shellvox::glam::DMat4;
use shellvox::{CageKind, Check as Findings, Error, ModelFiles, Result};

use super::console;
use super::flags::input::Input;
use super::flags::options::Flags;

/// Below these shares, a fault is hard to see.
const FEW_WRONG: f64 = 0.001;
const FEW_FLIPPED: f64 = 0.05;

#[derive(Args)]
pub struct Check {
    /// A voxel file, or builtin:NAME.
    volume: PathBuf,
    /// Print JSON.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    model: Flags<ModelFiles>,
}

impl Check {
    pub fn run(self) -> Result<()> {
        let input = Input::open(&self.model.files(&self.volume)?)?;
        let [model] = input.scene.models() else {
            return Err(
                Error::input("this command takes one model", "name its volume and its mesh").in_file(self.volume)
            );
        };
        let found = model.check()?;
        let cage = if found.cage == CageKind::Solid { "solid" } else { "shell" };
        if !self.json {
            console::print(format!("A {cage} cage of {} tetrahedra.", found.tetrahedra))?;
            return in_words(&found).into_iter().flatten().try_for_each(console::print);
        }
        let report = json!({
            "cage": cage,
            "tetrahedra": found.tetrahedra,
            "covered": found.covered,
            "covered_visible": found.covered_visible,
            "covered_twice": found.covered_twice,
            "wrong_part": found.wrong_part,
            "masks": found.masks,
            "flipped": found.flipped,
            "worst_frame": found.worst_frame,
            "sampled": found.is_sampled,
            "mesh_from_volume": DMat4::from(model.mesh_from_volume()).transpose().to_cols_array_2d(),
        });
        console::print(format!("{report:#}"))
    }
}

/// A share that is not 0 never reads as 0.
fn percent(share: f64) -> String {
    if share > 0.0 && share < 1e-4 { "under 0.01%".to_owned() } else { format!("{:.2}%", 100.0 * share) }
}

/// Each finding, and its remedy if it needs one.
fn in_words(found: &Findings) -> [Option<String>; 11] {
    let &Findings { covered, covered_visible, covered_twice, wrong_part, flipped, worst_frame, .. } = found;
    let remedy = |text: &str| format!("    {text}");
    let is_shell = found.cage == CageKind::Shell;
    let coverage = match (covered < 1.0, covered_visible < 1.0) {
        (false, _) => "It holds every voxel.".to_owned(),
        (true, false) => {
            format!("It holds every voxel that can be seen, and leaves out {} that are hidden.", percent(1.0 - covered))
        }
        (true, true) => format!(
            "It misses {} of the voxels that can be seen, and those are not drawn.",
            percent(1.0 - covered_visible)
        ),
    };
    let flips = match flipped {
        0.0 => "No frame turns a tetrahedron inside out.".to_owned(),
        _ => format!("Frame {worst_frame} is the worst: it turns {} of the tetrahedra inside out.", percent(flipped)),
    };
    [
        Some(coverage),
        (covered_visible < 1.0)
            .then(|| remedy("--view coverage shows them in red. A mesh that lies nearer would miss fewer.")),
        Some(if covered_twice > 0.0 {
            format!("It holds {} of the voxels twice.", percent(covered_twice))
        } else {
            "It holds no voxel twice.".to_owned()
        }),
        found.objection.as_ref().map(|reason| remedy(&format!("Use --cage solid, as {reason}."))),
        Some(match wrong_part {
            0.0 => "Every voxel follows its own part.".to_owned(),
            _ => format!("{} of the voxels follow the wrong part.", percent(wrong_part)),
        }),
        (wrong_part > FEW_WRONG)
            .then(|| remedy("Give limbs that touch a face each, and leave --parts on. --view parts shows the owners.")),
        (found.masks > 1).then(|| format!("It keeps parts that touch apart with {} masks.", found.masks)),
        Some(flips),
        (flipped > FEW_FLIPPED).then(|| {
            remedy("Soften the weights at the joints, or give them more triangles. --view flipped shows where.")
        }),
        (flipped > FEW_FLIPPED && is_shell)
            .then(|| remedy("A mesh that lies nearer to the voxels gets a thinner shell, which folds less.")),
        found.is_sampled.then(|| "The volume is large, so an even sample of its voxels was counted.".to_owned()),
    ]
}
