//! Joins one WebSocket to one session. Every queue between them is bounded, and only they wait on it.

use std::sync::Arc;
use std::sync::mpsc::{SyncSender, TrySendError};
use std::time::Duration;

use axum::extract::ws::{Message, WebSocket};
use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use shellvox::{Picture, Result, Scene};
use tokio::sync::{mpsc, watch};
use tokio::time::{interval, sleep, timeout};

use super::message;
use crate::viewer::session::{Event, Frame, Session, Sink};
use crate::viewer::status::Status;
use crate::viewer::{Action, Document, Start};

/// A larger picture is scaled down to this side.
const LONGEST_SIDE: u32 = 4096;
/// Browsers answer a ping even from a hidden tab.
const PING_EVERY: Duration = Duration::from_secs(20);
/// A client that says nothing for this long has gone, and its seat is given up.
const SILENCE: Duration = Duration::from_secs(60);

struct Outbox(mpsc::Sender<Vec<u8>>);

impl Sink for Outbox {
    /// One travels while the other is shown.
    const FRAMES_AHEAD: u32 = 2;

    fn show(&mut self, status: Status, frame: Option<Frame>) -> bool {
        let message = message::update(&status, frame.as_ref()).inspect_err(|error| log::error!("{error}"));
        message.is_ok_and(|message| self.0.blocking_send(message).is_ok())
    }

    fn save(&mut self, picture: &Picture) -> Result<String> {
        self.0.blocking_send(message::download(&picture.to_rgba8(), picture.size()[0])?).ok();
        Ok("Sent the picture to your downloads".to_owned())
    }
}

pub async fn serve(socket: WebSocket, document: Arc<Document>, start: &Start, run: &str) {
    let (outbox, outgoing) = mpsc::channel(Outbox::FRAMES_AHEAD as usize);
    let changes = document.changes();
    let session = message::hello(run).and_then(|hello| {
        outbox.try_send(hello).ok();
        Session::spawn(document, start, Outbox(outbox))
    });
    let Ok((session, _thread)) = session.inspect_err(|error| log::error!("{error}")) else { return };
    let (writer, reader) = socket.split();
    tokio::select! {
        _ = write(writer, outgoing) => {}
        _ = read(reader, &session) => {}
        _ = relay(changes, &session) => {}
    }
}

async fn write(mut writer: SplitSink<WebSocket, Message>, mut outgoing: mpsc::Receiver<Vec<u8>>) -> Option<()> {
    let mut pings = interval(PING_EVERY);
    loop {
        let message = tokio::select! {
            bytes = outgoing.recv() => Message::Binary(bytes?.into()),
            _ = pings.tick() => Message::Ping(Vec::new().into()),
        };
        timeout(SILENCE, writer.send(message)).await.ok()?.ok()?;
    }
}

/// Ends at the first message that is neither `shown` nor an action.
async fn read(mut reader: SplitStream<WebSocket>, session: &SyncSender<Event>) -> Option<()> {
    loop {
        let event = match timeout(SILENCE, reader.next()).await.ok()??.ok()? {
            Message::Text(text) if text == "shown" => Event::Shown,
            Message::Text(text) => Event::Act(bounded(serde_json::from_str(&text).ok()?)),
            Message::Ping(_) | Message::Pong(_) => continue,
            Message::Binary(_) | Message::Close(_) => return None,
        };
        deliver(event, session).await;
    }
}

/// Wakes the session when the document changes, as its own user may be idle.
async fn relay(mut changes: watch::Receiver<Arc<Scene>>, session: &SyncSender<Event>) {
    while changes.changed().await.is_ok() {
        deliver(Event::Changed, session).await;
    }
}

async fn deliver(mut event: Event, session: &SyncSender<Event>) {
    while let Err(TrySendError::Full(back)) = session.try_send(event) {
        event = back;
        sleep(Duration::from_millis(10)).await;
    }
}

fn bounded(action: Action) -> Action {
    match action {
        Action::Resize { size } => {
            let scale = (f64::from(LONGEST_SIDE) / f64::from(size[0].max(size[1]))).min(1.0);
            Action::Resize { size: size.map(|side| (f64::from(side) * scale).round() as u32) }
        }
        action => action,
    }
}
