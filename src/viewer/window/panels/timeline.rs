//! The timeline.

use egui::{Align, Button, DragValue, Layout, RichText, Slider, SliderClamping, Ui};

use super::controls::{button, shortcut};
use crate::viewer::Action;
use crate::viewer::status::Timeline;

/// In less room than this, the switches give way to the slider.
const ROOM_FOR_SWITCHES: f32 = 560.0;

pub fn show(ui: &mut Ui, timeline: &Timeline, actions: &mut Vec<Action>) {
    let Timeline { range: [first, last], mut frame, mut rate, ref play, ref switches } = *timeline;
    let is_wide = ui.available_width() >= ROOM_FOR_SWITCHES;
    ui.horizontal_centered(|ui| {
        shortcut(ui.add_sized([56.0, 22.0], Button::new(play.label)), play.key, actions);
        let number = DragValue::new(&mut frame).speed(0.1).fixed_decimals(1).update_while_editing(false);
        let mut seeks = ui.add_sized([56.0, 22.0], number).on_hover_text("Frame").changed();
        ui.label(RichText::new(first.to_string()).weak());
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if is_wide {
                switches.iter().rev().for_each(|switch| button(ui, switch, actions));
                let number = DragValue::new(&mut rate).speed(0.2).max_decimals(3).update_while_editing(false);
                if ui.add(number.suffix(" fps")).changed() {
                    actions.push(Action::Rate { fps: rate });
                }
            }
            ui.label(RichText::new(last.to_string()).weak());
            ui.spacing_mut().slider_width = ui.available_width().max(1.0);
            let slider = Slider::new(&mut frame, first..=last).clamping(SliderClamping::Edits).smart_aim(false);
            seeks |= ui.add(slider.show_value(false).max_decimals(2)).changed();
        });
        if seeks {
            actions.push(Action::Seek { frame });
        }
    });
}
