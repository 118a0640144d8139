//! The timeline.

use egui::{Align, Button, DragValue, Layout, Rect, RichText, Slider, SliderClamping, Ui, UiBuilder, vec2};

use super::controls::{button, shortcut};
use crate::viewer::Action;
use crate::viewer::status::Timeline;

const ROW_HEIGHT: f32 = 28.0;
const MARGIN: f32 = 8.0;

pub fn height(has_two_rows: bool) -> f32 {
    2.0 * MARGIN + ROW_HEIGHT * if has_two_rows { 2.0 } else { 1.0 }
}

pub fn show(ui: &mut Ui, timeline: &Timeline, has_two_rows: bool, actions: &mut Vec<Action>) {
    let Timeline { range: [first, last], mut frame, ref play, .. } = *timeline;
    let room = ui.max_rect().shrink(MARGIN);
    let row = |index: f32, layout: Layout| {
        let corner = room.min + vec2(0.0, index * ROW_HEIGHT);
        UiBuilder::new().max_rect(Rect::from_min_size(corner, vec2(room.width().max(0.0), ROW_HEIGHT))).layout(layout)
    };
    let from_right = Layout::right_to_left(Align::Center);
    ui.scope_builder(row(0.0, Layout::left_to_right(Align::Center)), |ui| {
        shortcut(ui.add_sized([56.0, 22.0], Button::new(play.label)), play.key, actions);
        let number = DragValue::new(&mut frame).speed(0.1).custom_formatter(|frame, _| frame.to_string());
        let number = ui.add_sized([56.0, 22.0], number.update_while_editing(false)).on_hover_text("Frame");
        // Only a number that is typed may lie between frames.
        if number.dragged() {
            frame = frame.round();
        }
        let mut seeks = number.changed();
        ui.label(RichText::new(first.to_string()).weak());
        ui.with_layout(from_right, |ui| {
            if !has_two_rows {
                manner(ui, timeline, actions);
            }
            ui.label(RichText::new(last.to_string()).weak());
            ui.spacing_mut().slider_width = ui.available_width().max(1.0);
            let slider = Slider::new(&mut frame, first..=last).clamping(SliderClamping::Edits).smart_aim(false);
            seeks |= ui.add(slider.show_value(false).max_decimals(0)).changed();
        });
        if seeks {
            actions.push(Action::Seek { frame });
        }
    });
    if has_two_rows {
        ui.scope_builder(row(1.0, from_right), |ui| manner(ui, timeline, actions));
    }
}

/// The switches and the rate, from the right.
fn manner(ui: &mut Ui, timeline: &Timeline, actions: &mut Vec<Action>) {
    timeline.switches.iter().rev().for_each(|switch| button(ui, switch, actions));
    let mut rate = timeline.rate;
    let number = DragValue::new(&mut rate).speed(0.2).max_decimals(3).update_while_editing(false);
    if ui.add(number.suffix(" fps")).changed() {
        actions.push(Action::Rate { fps: rate });
    }
}
