//! The picture's place in the window, and the mouse and keys that act on it.

use egui::emath::GuiRounding;
use egui::{Color32, Event, Key, PointerButton, Pos2, Rect, Response, Sense, TextureId, Ui, pos2};

use crate::viewer::Action;
use crate::viewer::shortcuts::{self, COPY_KEY, FIELD_KEYS};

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
    // The first finger also counts as the pointer, which must not orbit meanwhile.
    if let Some(fingers) = ui.ctx().multi_touch().filter(|fingers| rect.contains(fingers.start_pos)) {
        if fingers.translation_delta != egui::Vec2::ZERO || fingers.zoom_delta != 1.0 {
            actions.push(Action::Pan { by: (fingers.translation_delta / rect.height()).into() });
            actions.push(Action::Zoom { at: place(fingers.center_pos), by: fingers.zoom_delta });
        }
        return;
    }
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

/// The shortcuts that were pressed, but for those that a field keeps while it is being edited.
pub fn keys(ui: &Ui) -> Vec<&'static str> {
    let focused = ui.memory(|memory| memory.focused());
    let is_editing = focused.is_some_and(|focused| egui::TextEdit::load_state(ui.ctx(), focused).is_some());
    let name = |event: &Event| match *event {
        Event::Copy if !is_editing => Some(COPY_KEY),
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
    let is_shortcut = |name: &&str| {
        shortcuts::all().any(|shortcut| shortcut.0 == *name) && !(is_editing && FIELD_KEYS.contains(name))
    };
    let names: Vec<_> = ui.input(|input| input.events.iter().filter_map(name).filter(is_shortcut).collect());
    // A button would take Space and Enter as clicks, too.
    if let Some(focused) = focused.filter(|_| !is_editing || !names.is_empty()) {
        ui.memory_mut(|memory| memory.surrender_focus(focused));
    }
    names
}

#[cfg(test)]
mod tests {
    use egui::{CentralPanel, Context, RawInput, TouchDeviceId, TouchId, TouchPhase};

    use super::*;

    /// No X server without a screen has fingers, so egui gets them as winit would pass them on.
    #[test]
    fn a_pinch_zooms_and_does_not_orbit() {
        let finger = |id, phase, x| Event::Touch {
            device_id: TouchDeviceId(0),
            id: TouchId(id),
            phase,
            pos: pos2(x, 200.0),
            force: None,
        };
        let pos = pos2(250.0, 200.0);
        let press =
            Event::PointerButton { pos, button: PointerButton::Primary, pressed: true, modifiers: Default::default() };
        let frames = [
            vec![],
            vec![finger(0, TouchPhase::Start, 250.0), Event::PointerMoved(pos), press],
            vec![finger(1, TouchPhase::Start, 350.0)],
            vec![],
            vec![
                finger(0, TouchPhase::Move, 200.0),
                Event::PointerMoved(pos2(200.0, 200.0)),
                finger(1, TouchPhase::Move, 400.0),
            ],
        ];
        let (context, mut actions) = (Context::default(), Vec::new());
        for events in frames {
            let _ = context.run(RawInput { events, ..RawInput::default() }, |context| {
                CentralPanel::default().show(context, |ui| show(ui, None, &mut actions));
            });
        }
        assert!(matches!(actions[..], [Action::Pan { by: [0.0, 0.0] }, Action::Zoom { by: 2.0, .. }]), "{actions:?}");
    }
}
