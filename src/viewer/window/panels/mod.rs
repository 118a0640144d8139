//! Lays out the window, and turns what the user does into actions for the session.

mod controls;
mod overlays;
mod side;
mod timeline;

use egui::{Frame, SidePanel, TextureId, TopBottomPanel, Ui};

use super::{theme, viewport};
use crate::viewer::Action;
use crate::viewer::shortcuts::COPY_KEY;
use crate::viewer::status::Status;

const SIDE_WIDTH: f32 = 250.0;
/// In a narrower window the timeline runs under the side panel.
const MEDIUM_WIDTH: f32 = 850.0;
/// In a narrower one it has two rows, and if the window is upright, the side panel goes below it.
const NARROW_WIDTH: f32 = 600.0;
/// The side panel then takes this much of the height.
const SIDE_SHARE: f32 = 0.4;

#[derive(Default)]
pub struct Panels {
    pub status: Option<Status>,
    pub picture: Option<TextureId>,
    /// The picture's size, as the session knows it.
    size: [u32; 2],
}

impl Panels {
    pub fn show(&mut self, ui: &mut Ui) -> Vec<Action> {
        let Some(status) = &self.status else { return Vec::new() };
        let keys = viewport::keys(ui);
        let mut actions = Vec::new();
        if status.shows_panels {
            arrange(ui, status, &mut actions);
        }
        // A key may have ended the editing of a field, whose value comes first.
        actions.extend(keys.into_iter().map(Action::key));
        let (rect, size) = viewport::show(ui, self.picture, &mut actions);
        overlays::show(ui, rect, status, &mut actions);
        if std::mem::replace(&mut self.size, size) != size {
            actions.insert(0, Action::Resize { size });
        }

        if actions.contains(&Action::key(COPY_KEY)) {
            ui.ctx().copy_text(status.command.clone());
            log::info!("{}", status.command);
        }
        actions
    }
}

/// Each panel takes its room from what those before it have left.
fn arrange(ui: &mut Ui, status: &Status, actions: &mut Vec<Action>) {
    let room = ui.available_size();
    let is_narrow = room.x < NARROW_WIDTH;
    let frame = Frame::new().fill(theme::PANEL);
    let bottom =
        |name, height| TopBottomPanel::bottom(name).show_separator_line(false).exact_height(height).frame(frame);
    let timeline = |ui: &mut Ui, actions: &mut Vec<Action>| {
        let Some(timeline) = &status.timeline else { return };
        let panel = bottom("timeline", timeline::height(is_narrow));
        panel.show_inside(ui, |ui| timeline::show(ui, timeline, is_narrow, actions));
    };
    let beside =
        SidePanel::right("side").resizable(false).show_separator_line(false).exact_width(SIDE_WIDTH).frame(frame);
    if is_narrow && room.x <= room.y {
        bottom("below", SIDE_SHARE * room.y).show_inside(ui, |ui| side::show(ui, status, actions));
        timeline(ui, actions);
    } else if room.x < MEDIUM_WIDTH {
        timeline(ui, actions);
        beside.show_inside(ui, |ui| side::show(ui, status, actions));
    } else {
        beside.show_inside(ui, |ui| side::show(ui, status, actions));
        timeline(ui, actions);
    }
}
