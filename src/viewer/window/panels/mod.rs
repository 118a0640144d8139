//! Lays out the window, and turns what the user does into events for the session.

mod controls;
mod overlays;
mod side;
mod timeline;

use egui::{Frame, SidePanel, TextureId, TopBottomPanel, Ui};

use super::{theme, viewport};
use crate::viewer::Action;
use crate::viewer::session::Event;
use crate::viewer::shortcuts::COPY_KEY;
use crate::viewer::status::Status;

const SIDE_WIDTH: f32 = 250.0;
const TIMELINE_HEIGHT: f32 = 44.0;

#[derive(Default)]
pub struct Panels {
    pub status: Option<Status>,
    pub picture: Option<TextureId>,
    /// The picture's size, as the session knows it.
    size: [u32; 2],
}

impl Panels {
    pub fn show(&mut self, ui: &mut Ui) -> Vec<Event> {
        let Some(status) = &self.status else { return Vec::new() };
        let mut actions: Vec<Action> = viewport::keys(ui).into_iter().map(Action::key).collect();
        if status.shows_panels {
            let frame = |margin| Frame::new().fill(theme::PANEL).inner_margin(margin);
            let side = SidePanel::right("side").resizable(false).show_separator_line(false).exact_width(SIDE_WIDTH);
            side.frame(frame(0)).show_inside(ui, |ui| side::show(ui, status, &mut actions));
            if let Some(timeline) = &status.timeline {
                let bottom = TopBottomPanel::bottom("timeline").resizable(false).show_separator_line(false);
                bottom
                    .exact_height(TIMELINE_HEIGHT)
                    .frame(frame(10))
                    .show_inside(ui, |ui| timeline::show(ui, timeline, &mut actions));
            }
        }
        let (rect, size) = viewport::show(ui, self.picture, &mut actions);
        overlays::show(ui, rect, status, &mut actions);
        if std::mem::replace(&mut self.size, size) != size {
            actions.insert(0, Action::Resize { size });
        }

        let copies = actions.contains(&Action::key(COPY_KEY));
        let mut events: Vec<Event> = actions.into_iter().map(Event::Act).collect();
        if copies {
            ui.ctx().copy_text(status.command.clone());
            log::info!("{}", status.command);
            events.push(Event::Tell("Copied the render command".to_owned()));
        }
        events
    }
}
