//! `shellvox view`.

mod files;
mod timing;

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use shellvox::{Animation, Error, Result, Settings};

use self::files::Files;
use super::console;
use super::input::InputFlags;
use super::render::{Background, JobFlags};
use crate::viewer::serve::Server;
use crate::viewer::window::Desktop;
use crate::viewer::{Source, Stage, Start};

const SLATE: [u8; 3] = [0x26, 0x2b, 0x33];

#[derive(Args)]
pub struct View {
    /// A voxel file, or builtin:NAME.
    volume: PathBuf,
    /// Start playing at once.
    #[arg(long)]
    play: bool,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    front_end: FrontEndFlags,
    #[command(flatten)]
    job: JobFlags,
}

impl View {
    pub fn run(self) -> Result<()> {
        self.front_end.choose()?.show(self.volume, self.input, &self.job, SLATE, self.play)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Viewer")]
pub struct FrontEndFlags {
    /// Open no window, and serve a page for a browser.
    #[arg(long)]
    serve: bool,
    /// Where to serve it: a port on loopback, or ADDRESS:PORT [default: 8417, or any free port].
    #[arg(long, value_name = "PORT", value_parser = socket_address, requires = "serve")]
    listen: Option<SocketAddr>,
    /// Open nothing, and time this many frames of the window's loop and of the server. Prints JSON.
    #[arg(long, value_name = "FRAMES", conflicts_with = "serve", value_parser = clap::value_parser!(u32).range(8..))]
    bench: Option<u32>,
}

fn socket_address(text: &str) -> Result<SocketAddr, &'static str> {
    let on_loopback = text.parse().map(|port: u16| (Ipv4Addr::LOCALHOST, port).into());
    on_loopback.or(text.parse()).map_err(|_| "write a port such as 8417, or an address such as 0.0.0.0:8417")
}

pub enum FrontEnd {
    Window(Box<Desktop>),
    Server(Server),
    Bench(u32),
}

impl FrontEndFlags {
    pub fn is_window(&self) -> bool {
        !self.serve && self.bench.is_none()
    }

    /// Fails before any time is spent on the model.
    pub fn choose(&self) -> Result<FrontEnd> {
        match self.bench {
            Some(count) => Ok(FrontEnd::Bench(count)),
            None if self.serve => Server::bind(self.listen).map(FrontEnd::Server),
            None => Desktop::connect().map(|desktop| FrontEnd::Window(Box::new(desktop))),
        }
    }
}

impl FrontEnd {
    /// `background` holds unless a flag changes it.
    pub fn show(
        self,
        volume: PathBuf,
        input: InputFlags,
        job: &JobFlags,
        background: [u8; 3],
        plays: bool,
    ) -> Result<()> {
        let background = match job.background {
            Some(Background::Transparent) => {
                return Err(Error::input("the viewer has no transparent background", "give --background a colour"));
            }
            Some(Background::Color(color)) => color,
            None => background,
        };
        let stage = Arc::new(Files { volume, input, camera: job.camera.clone(), device: job.device.clone() }).open()?;
        let (animation, settings) = (stage.model.animation(), job.settings(Settings::default(), &stage.model));
        let frame = job.frames.select(animation, animation.map_or(24.0, Animation::fps))?[0];
        let start = Start { settings, background, frame, playing: plays };
        match self {
            Self::Window(desktop) => desktop.show(stage, &start, job.picture.size),
            Self::Server(server) => serve(server, stage, start),
            Self::Bench(count) => timing::print(stage, Start { playing: true, ..start }, count),
        }
    }
}

fn serve(server: Server, stage: Stage, start: Start) -> Result<()> {
    let (mut address, port) = (server.address(), server.address().port());
    if !address.ip().is_loopback() {
        log::warn!("other machines can reach {address}, and nothing is encrypted; a tunnel to loopback is safer");
    }
    if address.ip().is_unspecified() {
        address.set_ip(IpAddr::V4(Ipv4Addr::LOCALHOST));
    }
    console::print(format!("http://{address}{}", server.path()))?;
    let user = std::env::var("USER").map_or(String::new(), |user| user + "@");
    let host = gethostname::gethostname();
    log::info!("Open that address in a browser. From another machine, first run:");
    log::info!("    ssh -N -L {port}:{address} {user}{}", host.display());
    log::info!("Press Ctrl+C to stop.");
    server.run(Arc::new(stage), start)
}
