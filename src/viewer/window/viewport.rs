//! The picture's place in the window, and the mouse and keys that act on it.

use egui::emath::GuiRounding;
use egui::{Color32, Event, Key, PointerButton, Pos2, Rect, Response, Sense, TextureId, Ui, pos2};

use crate::viewer::Action;
use crate::viewer::shortcuts::COPY_KEY;

/// Scrolling by this many points magnifies e times.
const SCROLL_A_FOLD: f32 = 250.0;
/// What a notch of the wheel counts as.
const POINTS_A_LINE: f32 = 50.0;

/// Paints the picture over the room that is left, on whole pixels. Returns its rectangle and its size in pixels.
pub fn show(ui: &mut Ui, picture: Option<TextureId>, actions: &mut Vec<Action>) -> (Rect, [u32; 2]) {
    let scale = ui.pixels_per_point();
    let rect = ui.available_rect_before_wrap().round_to_pixels(scale);
    if !rect.is_positive() {
        return (rect, [0, 0]);
    }
    if let Some(picture) = picture {
        ui.painter().image(picture, rect, Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0)), Color32::WHITE);
    }
    let response = ui.allocate_rect(rect, Sense::CLICK | Sense::DRAG);
    pointer(ui, &response, actions);
    (rect, [rect.width(), rect.height()].map(|side| (side * scale).round() as u32))
}

fn pointer(ui: &Ui, response: &Response, actions: &mut Vec<Action>) {
    let rect = response.rect;
    // The middle of the pixel that the pointer is on.
    let place = |at: Pos2| ((at - rect.min + egui::Vec2::splat(0.5 / ui.pixels_per_point())) / rect.size()).into();
    let by: [f32; 2] = (response.drag_delta() / rect.height()).into();
    if by != [0.0; 2] {
        let orbits = response.dragged_by(PointerButton::Primary) && !ui.input(|input| input.modifiers.shift);
        actions.push(if orbits { Action::Orbit { by } } else { Action::Pan { by } });
    }
    if response.clicked() {
        actions.push(Action::Inspect { at: response.interact_pointer_pos().map(place) });
    }
    let magnification = |event: &Event| match *event {
        Event::Zoom(factor) => factor,
        Event::MouseWheel { unit: egui::MouseWheelUnit::Point, delta, .. } => (delta.y / SCROLL_A_FOLD).exp(),
        Event::MouseWheel { delta, .. } => (delta.y * POINTS_A_LINE / SCROLL_A_FOLD).exp(),
        _ => 1.0,
    };
    let by: f32 = ui.input(|input| input.events.iter().map(magnification).product());
    if let Some(at) = response.hover_pos().filter(|_| by != 1.0) {
        actions.push(Action::Zoom { at: place(at), by });
    }
}

/// The names of the keys that were pressed, unless a text field has them.
pub fn keys(ui: &Ui) -> Vec<&'static str> {
    if let Some(focused) = ui.memory(|memory| memory.focused()) {
        if egui::TextEdit::load_state(ui.ctx(), focused).is_some() {
            return Vec::new();
        }
        // A button would take Space and Enter as clicks, too.
        ui.memory_mut(|memory| memory.surrender_focus(focused));
    }
    let name = |event: &Event| match *event {
        Event::Copy => Some(COPY_KEY),
        Event::Key { key, physical_key, pressed: true, repeat, modifiers } if !modifiers.command && !modifiers.alt => {
            // Some layouts have digits only with Shift.
            match physical_key.filter(|key| (Key::Num0..=Key::Num9).contains(key)).unwrap_or(key) {
                Key::ArrowLeft => Some("ArrowLeft"),
                Key::ArrowRight => Some("ArrowRight"),
                key => (!repeat).then(|| key.name()),
            }
        }
        _ => None,
    };
    ui.input(|input| input.events.iter().filter_map(name).collect())
}
