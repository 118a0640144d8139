//! Times both front ends with a scripted user, who drags the camera round while the animation plays.

use std::collections::VecDeque;
use std::hint::black_box;
use std::net::{Ipv4Addr, TcpStream};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, channel};
use std::time::{Duration, Instant};

use serde::Serialize;
use shellvox::{Error, Result};
use tungstenite::{Message, WebSocket};

use super::serve::{self, Server};
use super::session::{Event, Session};
use super::window::Mailbox;
use super::{Action, Document, Start};

/// The user turns the camera once in this many frames.
const FRAMES_A_TURN: u32 = 600;

#[derive(Serialize)]
pub struct Timing {
    pub front_end: &'static str,
    pub frames: u32,
    pub frames_a_second: f64,
    /// From an action to the first frame that shows it.
    pub median_latency_ms: f64,
    pub worst_latency_ms: f64,
    pub mean_frame_bytes: u64,
    /// The share of frames that had all the pixels that were asked for.
    pub full_size_share: f64,
}

struct Received {
    actions: u64,
    size: [u32; 2],
    bytes: usize,
}

trait FrontEnd {
    const NAME: &str;

    fn act(&mut self, action: Action) -> Result<()>;

    /// Waits for a frame, and makes room for the next.
    fn frame(&mut self) -> Result<Received>;
}

fn failure(cause: impl std::fmt::Display) -> Error {
    Error::resource(format!("the scripted viewer failed: {cause}"), "run `shellvox view` on the same model to see why")
}

/// The window's loop, with a copy into a buffer in place of the screen.
struct OffScreen {
    session: SyncSender<Event>,
    mailbox: Mailbox,
    wakes: Receiver<()>,
    buffer: Vec<u8>,
}

impl FrontEnd for OffScreen {
    const NAME: &str = "window";

    fn act(&mut self, action: Action) -> Result<()> {
        self.session.send(Event::Act(action)).map_err(failure)
    }

    fn frame(&mut self) -> Result<Received> {
        loop {
            self.wakes.recv().map_err(failure)?;
            let (Some(status), frame) = self.mailbox.take() else { continue };
            status.notice.map_or(Ok(()), |notice| Err(failure(notice.text)))?;
            if let Some(frame) = frame {
                self.session.send(Event::Shown).map_err(failure)?;
                self.buffer.clone_from(&frame.rgba);
                return Ok(Received {
                    actions: status.actions,
                    size: frame.size,
                    bytes: black_box(&self.buffer).len(),
                });
            }
        }
    }
}

/// The page's part over loopback, short of decoding.
struct Client(WebSocket<TcpStream>);

impl FrontEnd for Client {
    const NAME: &str = "server";

    fn act(&mut self, action: Action) -> Result<()> {
        self.0.send(Message::text(serde_json::to_string(&action).map_err(failure)?)).map_err(failure)
    }

    fn frame(&mut self) -> Result<Received> {
        loop {
            let message = self.0.read().map_err(failure)?.into_data();
            let Some((header, pictures)) = serve::split(&message) else { continue };
            header["status"]["notice"]["text"].as_str().map_or(Ok(()), |text| Err(failure(text)))?;
            let size = serde_json::from_value(header["frame"]["size"].clone());
            if let (Some(actions), Ok(size)) = (header["status"]["actions"].as_u64(), size) {
                self.0.send(Message::text("shown")).map_err(failure)?;
                return Ok(Received { actions, size, bytes: pictures.len() });
            }
        }
    }
}

/// Times `count` frames of each front end, after as many that are not timed.
pub fn time(document: Document, start: &Start, count: u32) -> Result<[Timing; 2]> {
    let document = Arc::new(document);
    let (waker, wakes) = channel();
    let mailbox = Mailbox::new(move || waker.send(()).is_ok());
    let (session, thread) = Session::spawn(document.clone(), start, mailbox.clone())?;
    let window = drive(OffScreen { session, mailbox, wakes, buffer: Vec::new() }, start.settings.size, count)?;
    thread.join().map_err(|_| failure("its session panicked"))?;

    let server = Server::bind(Some((Ipv4Addr::LOCALHOST, 0).into()))?;
    let (address, path, shared_start) = (server.address(), server.path(), start.clone());
    std::thread::spawn(move || server.run(document, shared_start));
    let stream = TcpStream::connect(address).and_then(|stream| stream.set_nodelay(true).map(|()| stream));
    let (socket, _) =
        tungstenite::client(format!("ws://{address}{path}socket"), stream.map_err(failure)?).map_err(failure)?;
    Ok([window, drive(Client(socket), start.settings.size, count)?])
}

fn drive<F: FrontEnd>(mut front_end: F, size: [u32; 2], count: u32) -> Result<Timing> {
    front_end.act(Action::Resize { size })?;
    // The number of each action that no frame has shown yet, and when it was sent.
    let mut waiting: VecDeque<(u64, Instant)> = VecDeque::new();
    let mut began = Instant::now();
    let mut latencies = Vec::<Duration>::new();
    let mut frames = Vec::new();
    for index in 0..2 * u64::from(count) {
        if index == u64::from(count) {
            (began, latencies, frames) = (Instant::now(), Vec::new(), Vec::new());
        }
        waiting.push_back((index + 2, Instant::now()));
        front_end.act(Action::Orbit { by: [2.0 / FRAMES_A_TURN as f32, 0.0] })?;
        let frame = front_end.frame()?;
        while let Some((_, sent)) = waiting.pop_front_if(|(number, _)| *number <= frame.actions) {
            latencies.push(sent.elapsed());
        }
        frames.push(frame);
    }
    latencies.sort();
    let ms = |latency: Option<&Duration>| latency.map_or(f64::NAN, |latency| 1e3 * latency.as_secs_f64());
    Ok(Timing {
        front_end: F::NAME,
        frames: count,
        frames_a_second: f64::from(count) / began.elapsed().as_secs_f64(),
        median_latency_ms: ms(latencies.get(latencies.len() / 2)),
        worst_latency_ms: ms(latencies.last()),
        mean_frame_bytes: frames.iter().map(|frame| frame.bytes as u64).sum::<u64>() / u64::from(count),
        full_size_share: frames.iter().filter(|frame| frame.size == size).count() as f64 / f64::from(count),
    })
}
