//! `shellvox view`.

mod files;
mod timing;

use std::net::{IpAddr, Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use shellvox::{Error, ModelFiles, Result};

use self::files::Files;
use super::console;
use super::flags::options::Flags;
use super::render::{Background, JobFlags};
use crate::viewer::serve::{DEFAULT_PORT, Server};
use crate::viewer::window::Desktop;
use crate::viewer::{Document, Source, Start};

const SLATE: [u8; 3] = [0x26, 0x2b, 0x33];

#[derive(Args)]
pub struct View {
    /// A voxel file, a scene.toml, a glTF, FBX or Collada file, or builtin:NAME.
    volume: PathBuf,
    /// Start playing at once.
    #[arg(long)]
    play: bool,
    #[command(flatten)]
    model: Flags<ModelFiles>,
    #[command(flatten)]
    front_end: FrontEndFlags,
    #[command(flatten)]
    job: JobFlags,
}

impl View {
    pub fn run(self) -> Result<()> {
        self.front_end.choose()?.show(self.volume, self.model, &self.job, SLATE, self.play)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Viewer")]
pub struct FrontEndFlags {
    /// Open no window, and serve a page for a browser: on a port of loopback, or at HOST:PORT
    /// [default: loopback, on port 8417 or any free one].
    #[arg(long, value_name = "ADDRESS", value_parser = socket_address)]
    serve: Option<Option<SocketAddr>>,
    /// Open nothing, and time this many frames of the window's loop and of the server. Prints JSON.
    #[arg(long, value_name = "FRAMES", conflicts_with = "serve", value_parser = clap::value_parser!(u32).range(8..))]
    bench: Option<u32>,
}

fn socket_address(text: &str) -> Result<SocketAddr, &'static str> {
    let on_loopback = text.trim_start_matches(':').parse().map(|port: u16| (Ipv4Addr::LOCALHOST, port).into());
    let on_default_port = text.parse().map(|host: IpAddr| (host, DEFAULT_PORT).into());
    let named = || text.to_socket_addrs().ok()?.min_by_key(SocketAddr::is_ipv6);
    let address = on_loopback.ok().or(on_default_port.ok()).or_else(named);
    address.ok_or("write a port such as 8417, or an address such as 0.0.0.0:8417, and name the volume before --serve")
}

pub enum FrontEnd {
    Window(Box<Desktop>),
    Server(Server),
    Bench(u32),
}

impl FrontEndFlags {
    pub fn is_window(&self) -> bool {
        self.serve.is_none() && self.bench.is_none()
    }

    /// Fails before any time is spent on the model.
    pub fn choose(&self) -> Result<FrontEnd> {
        match (self.bench, self.serve) {
            (Some(count), _) => Ok(FrontEnd::Bench(count)),
            (None, Some(address)) => Server::bind(address).map(FrontEnd::Server),
            (None, None) => Desktop::connect().map(|desktop| FrontEnd::Window(Box::new(desktop))),
        }
    }
}

impl FrontEnd {
    /// `background` holds unless a flag changes it.
    pub fn show(
        self,
        volume: PathBuf,
        model: Flags<ModelFiles>,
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
        let document =
            Arc::new(Files { volume, model, camera: job.camera.clone(), device: job.device.clone() }).open()?;
        let settings = document.opened.settings();
        let (settings, frames) = (job.settings(settings, &document.opened)?, job.frames.select(&document.opened)?);
        let main_frame = document.opened.main_frame().filter(|_| !job.is_for_a_file());
        let frame = main_frame.map_or(frames[0], |frame| frame as f64);
        let start = Start { settings, background, frame, playing: plays };
        match self {
            Self::Window(desktop) => {
                desktop.show(document, &start, job.picture.has("size").then_some(start.settings.size))
            }
            Self::Server(server) => serve(server, document, start),
            Self::Bench(count) => timing::print(document, Start { playing: true, ..start }, count),
        }
    }
}

fn serve(server: Server, document: Document, start: Start) -> Result<()> {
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
    server.run(Arc::new(document), start)
}
