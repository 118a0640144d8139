//! Draws the controls that `viewer/controls.rs` lays out.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use egui::{Align, ComboBox, DragValue, Layout, Response, RichText, Slider, SliderClamping, Ui};

use crate::viewer::Action;
use crate::viewer::controls::Button;

/// Does what a key does when it is clicked, and names that key when the pointer rests on it.
pub fn shortcut(response: Response, key: &str, actions: &mut Vec<Action>) {
    if response.on_hover_text(format!("Key: {key}")).clicked() {
        actions.push(Action::key(key));
    }
}

pub fn button(ui: &mut Ui, button: &Button, actions: &mut Vec<Action>) {
    let response = match button.is_on {
        Some(mut is_on) => ui.checkbox(&mut is_on, button.label),
        None => ui.button(button.label),
    };
    shortcut(response, button.key, actions);
}

/// Returns the value that was clicked.
pub fn list(
    ui: &mut Ui,
    name: &str,
    value: &str,
    choices: &[[String; 2]],
    disabled: &BTreeMap<&str, &str>,
    is_open: bool,
) -> Option<String> {
    let items = |ui: &mut Ui| {
        let clicked = choices.iter().filter(|[choice, title]| {
            let reason = disabled.get(choice.as_str()).copied();
            let item = ui.add_enabled(reason.is_none(), egui::Button::selectable(choice == value, title));
            item.on_disabled_hover_text(reason.unwrap_or_default()).clicked()
        });
        clicked.fold(None, |_, [choice, _]| Some(choice.clone()))
    };
    if is_open {
        let column = ui.with_layout(Layout::top_down_justified(Align::LEFT), |ui| {
            ui.spacing_mut().item_spacing.y = 1.0;
            ui.spacing_mut().button_padding.y = 1.0;
            items(ui)
        });
        return column.inner;
    }
    let title = choices.iter().find(|[choice, _]| choice == value).map_or(value, |[_, title]| title);
    let list = ComboBox::from_id_salt(name).selected_text(title).width(ui.available_width()).truncate();
    list.height(400.0).show_ui(ui, items).inner.flatten()
}

/// Returns the value if the user has changed it.
pub fn slider(
    ui: &mut Ui,
    label: &str,
    mut value: f64,
    range: RangeInclusive<f64>,
    is_logarithmic: bool,
) -> Option<f64> {
    let speed = if is_logarithmic { 0.01 * value } else { (range.end() - range.start()) / 500.0 };
    let row = ui.horizontal(|ui| {
        let label = ui.label(RichText::new(label).size(12.5).weak());
        ui.add_space(54.0 - label.rect.width());
        ui.spacing_mut().slider_width = 88.0;
        let slider = Slider::new(&mut value, range).logarithmic(is_logarithmic).clamping(SliderClamping::Never);
        let slid = ui.add(slider.show_value(false)).changed();
        let four_digits = |number: f64, _| format!("{number:.3e}").parse().unwrap_or(number).to_string();
        let number = DragValue::new(&mut value).speed(speed).custom_formatter(four_digits).update_while_editing(false);
        slid | ui.add_sized([64.0, 18.0], number).changed()
    });
    row.inner.then_some(value)
}
