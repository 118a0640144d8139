//! `shellvox demo`.

use std::path::PathBuf;

use clap::Args;
use shellvox::{Result, Settings};

use super::input::{InputFlags, VolumeFlags};
use super::render::{Background, JobFlags, Output};

const POND: [u8; 3] = [0x0c, 0x1a, 0x22];

#[derive(Args)]
pub struct Demo {
    /// An .apng file, a pattern such as 'out/koi.####.png', or a plain .png name for one frame.
    #[arg(short, long, default_value = "out/koi.apng")]
    output: PathBuf,
    /// Voxels from the koi's nose to its tail, up to 65536.
    #[arg(long, value_name = "N", default_value_t = 2048)]
    resolution: u32,
    #[command(flatten)]
    job: JobFlags,
}

impl Demo {
    pub fn run(self) -> Result<()> {
        let output = Output::parse(self.output)?;
        let volume = VolumeFlags { resolution: Some(self.resolution), grid: None };
        let input = InputFlags { volume, ..InputFlags::default() }.open("builtin:koi".as_ref())?;
        let mut settings = Settings::default();
        settings.size = [960, 540];
        self.job.render(&input, settings, Background::Color(POND), &output)
    }
}
