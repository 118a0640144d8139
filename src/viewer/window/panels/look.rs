//! The controls of the look.

use std::ops::RangeInclusive;

use egui::{ComboBox, DragValue, RichText, Slider, SliderClamping, Ui};

use crate::viewer::Action;
use crate::viewer::status::{Look, WindowStatus};

const DENSITIES: RangeInclusive<f64> = 0.01..=100.0;

pub fn show(ui: &mut Ui, look: &Look, actions: &mut Vec<Action>) {
    if let Some(current) = &look.style {
        let list = ComboBox::from_id_salt("style").selected_text(current).width(ui.available_width()).truncate();
        list.height(f32::INFINITY).show_ui(ui, |ui| {
            for name in &look.styles {
                if ui.selectable_label(name == current, name).clicked() {
                    actions.push(Action::Style { name: name.clone() });
                }
            }
        });
    }
    if let Some(WindowStatus { mut level, mut width, levels: [least, most], widest }) = look.window {
        let changed =
            slider(ui, "Level", &mut level, least..=most, false) | slider(ui, "Width", &mut width, 0.0..=widest, false);
        actions.extend(changed.then_some(Action::Window { level, width }));
    }
    let mut density = f64::from(look.density);
    if slider(ui, "Density", &mut density, DENSITIES, true) {
        actions.push(Action::Density { factor: density as f32 });
    }
}

/// Returns whether the user has changed the value. A typed one may lie beyond the slider's ends.
fn slider(ui: &mut Ui, name: &str, value: &mut f64, range: RangeInclusive<f64>, is_logarithmic: bool) -> bool {
    let speed = if is_logarithmic { 0.01 * *value } else { (range.end() - range.start()) / 500.0 };
    let row = ui.horizontal(|ui| {
        let label = ui.label(RichText::new(name).size(12.5).weak());
        ui.add_space(46.0 - label.rect.width());
        ui.spacing_mut().slider_width = 96.0;
        let slider = Slider::new(value, range).logarithmic(is_logarithmic).clamping(SliderClamping::Never);
        let slid = ui.add(slider.show_value(false)).changed();
        let four_digits =
            |number: f64, _| format!("{number:.*}", (3.0 - number.abs().log10().floor()).clamp(0.0, 5.0) as usize);
        let number = DragValue::new(value).speed(speed).custom_formatter(four_digits).update_while_editing(false);
        slid | ui.add_sized([64.0, 18.0], number).changed()
    });
    row.inner
}
