//! `shellvox demo`.

use std::path::PathBuf;

use clap::Args;
use shellvox::{ModelFiles, Result};

use super::flags::input::Input;
use super::flags::options::Flags;
use super::render::{JobFlags, Output, OutputFlags};

const KOI: &str = "builtin:koi";
const POND: [u8; 3] = [0x0c, 0x1a, 0x22];

#[derive(Args)]
pub struct Demo {
    /// Open no window, and write files as `render` does
    /// [default where there is no display: out/koi.apng].
    #[arg(short, long)]
    #[cfg_attr(feature = "viewer", arg(conflicts_with_all = ["serve", "bench"]))]
    output: Option<PathBuf>,
    /// Voxels from the koi's nose to its tail, up to 65536.
    #[arg(long, value_name = "N", default_value_t = 2048)]
    resolution: u32,
    #[cfg(feature = "viewer")]
    #[command(flatten)]
    front_end: super::view::FrontEndFlags,
    #[command(flatten)]
    job: JobFlags,
    #[command(flatten)]
    files: OutputFlags,
}

impl Demo {
    pub fn run(self) -> Result<()> {
        let mut model = Flags::<ModelFiles>::default();
        model.given.insert("resolution", self.resolution.to_string().into());
        #[cfg(feature = "viewer")]
        if self.output.is_none()
            && !(self.front_end.is_window() && (self.job.is_for_a_file() || self.files != OutputFlags::default()))
        {
            match self.front_end.choose() {
                Ok(front_end) => return front_end.show(KOI.into(), model, &self.job, POND, true),
                Err(error) if self.front_end.is_window() => log::info!("writing a file ({error})"),
                Err(error) => return Err(error),
            }
        }
        let output = Output::new(self.output.unwrap_or("out/koi.apng".into()), self.files)?;
        let scene = Input::open(&model.files(KOI.as_ref())?)?.scene;
        let mut settings = scene.settings();
        settings.size = [960, 540];
        self.job.render(&scene, settings, Some(POND), &output)
    }
}
