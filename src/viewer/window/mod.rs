//! The window: winit for events, pixels for the surface, egui for the panels.

mod display;
mod loader;
mod mailbox;
mod panels;
mod theme;
mod viewport;

use std::sync::Arc;
use std::sync::mpsc::SyncSender;
use std::time::Instant;

use shellvox::{Error, Result};
use winit::application::ApplicationHandler;
use winit::dpi::{LogicalSize, PhysicalSize, Size};
use winit::event::{StartCause, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::window::{Window, WindowId};

use self::display::Display;
use self::loader::Loader;
pub(super) use self::mailbox::Mailbox;
use self::panels::Panels;
use super::session::{Event, Session};
use super::{Document, Start};

const DEFAULT_SIZE: LogicalSize<u32> = LogicalSize::new(1280, 800);

/// A connection to the desktop.
pub struct Desktop(EventLoop<()>);

fn no_window(cause: impl std::fmt::Display) -> Error {
    Error::resource(format!("cannot open a window: {cause}"), "add --serve, and watch in a browser")
}

impl Desktop {
    pub fn connect() -> Result<Self> {
        // winit's own message names a line of its source.
        EventLoop::new().map(Self).map_err(|error| {
            log::debug!("{error}");
            let is_named = ["DISPLAY", "WAYLAND_DISPLAY"]
                .iter()
                .any(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()));
            no_window(if is_named {
                "the display does not answer, or its libraries are missing"
            } else {
                "there is no display"
            })
        })
    }

    /// Shows a document until the user closes the window. `size` is the window's, in pixels.
    pub fn show(self, document: Document, start: &Start, size: Option<[u32; 2]>) -> Result<()> {
        let proxy = self.0.create_proxy();
        let mailbox = Mailbox::new(move || proxy.send_event(()).is_ok());
        let source = document.source.clone();
        let (session, _thread) = Session::spawn(Arc::new(document), start, mailbox.clone())?;
        let mut app = App {
            size: size.map_or(DEFAULT_SIZE.into(), |size| PhysicalSize::<u32>::from(size).into()),
            display: None,
            panels: Panels::default(),
            loader: Loader::spawn(source, session.clone()),
            mailbox,
            session,
            outcome: Ok(()),
        };
        self.0.run_app(&mut app).map_err(no_window)?;
        app.outcome
    }
}

struct App {
    size: Size,
    display: Option<Display>,
    panels: Panels,
    loader: Loader,
    mailbox: Mailbox,
    session: SyncSender<Event>,
    outcome: Result<()>,
}

impl App {
    fn open(&mut self, events: &ActiveEventLoop) -> Result<()> {
        let attributes = Window::default_attributes().with_title("shellvox").with_inner_size(self.size);
        let window = events.create_window(attributes).map_err(no_window)?;
        self.display = Some(Display::new(Arc::new(window))?);
        Ok(())
    }

    /// Returns when egui wants to be drawn again.
    fn redraw(&mut self) -> Result<Option<Instant>> {
        // A window with no pixels takes no frames, so its session comes to rest.
        let Some(display) = self.display.as_mut().filter(|display| display.has_pixels()) else { return Ok(None) };
        let (status, frame) = self.mailbox.take();
        if let Some(status) = status {
            display.set_title(format!("{} – shellvox", status.title));
            self.panels.status = Some(status);
        }
        let mut actions = Vec::new();
        if let Some(frame) = frame {
            self.session.send(Event::Shown).ok();
            self.panels.picture = Some(display.set_picture(&frame)?);
        }
        let mut dropped = Vec::new();
        let again = display.paint(|ui| {
            actions.extend(self.panels.show(ui));
            dropped.extend(ui.input(|input| input.raw.dropped_files.clone()).into_iter().filter_map(|file| file.path));
            if ui.input(|input| input.key_pressed(egui::Key::F5)) {
                self.loader.reload();
            }
        })?;
        if !dropped.is_empty() {
            self.loader.open(dropped);
        }
        let stopped = |_| Error::resource("the renderer has stopped", "start the viewer again");
        actions.into_iter().try_for_each(|action| self.session.send(Event::Act(action))).map_err(stopped)?;
        Ok(again)
    }

    fn request_redraw(&self) {
        self.display.iter().for_each(Display::request_redraw);
    }

    fn stop(&mut self, events: &ActiveEventLoop, error: Error) {
        self.outcome = Err(error);
        events.exit();
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if self.display.is_none() {
            self.open(events).unwrap_or_else(|error| self.stop(events, error));
        }
    }

    fn new_events(&mut self, events: &ActiveEventLoop, cause: StartCause) {
        if matches!(cause, StartCause::ResumeTimeReached { .. }) {
            events.set_control_flow(ControlFlow::Wait);
            self.request_redraw();
        }
    }

    fn user_event(&mut self, _: &ActiveEventLoop, (): ()) {
        self.request_redraw();
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => events.exit(),
            WindowEvent::RedrawRequested => match self.redraw() {
                Ok(again) => events.set_control_flow(again.map_or(ControlFlow::Wait, ControlFlow::WaitUntil)),
                Err(error) => self.stop(events, error),
            },
            event => self.display.iter_mut().for_each(|display| display.take_event(&event)),
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The surface and the clipboard must go before the connection does.
        self.display = None;
    }
}
