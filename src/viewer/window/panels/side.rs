//! The side panel.

use egui::{Color32, Frame, Margin, Rect, RichText, ScrollArea, Sense, TopBottomPanel, Ui, vec2};

use super::controls::{button, list, slider};
use crate::viewer::Action;
use crate::viewer::controls::{Button, Control};
use crate::viewer::status::Status;
use crate::viewer::window::theme;

const TOOLBAR_HEIGHT: f32 = 44.0;

pub fn show(ui: &mut Ui, status: &Status, actions: &mut Vec<Action>) {
    let padding = Frame::new().inner_margin(Margin::symmetric(14, 10));
    let toolbar = TopBottomPanel::bottom("toolbar").exact_height(TOOLBAR_HEIGHT).frame(padding);
    toolbar.show_inside(ui, |ui| buttons(ui, &status.toolbar, actions));
    // The scroll bar lies in the margin.
    let padded = |ui: &mut Ui| padding.show(ui, |ui| sections(ui, status, actions));
    ScrollArea::vertical().auto_shrink(false).show(ui, padded);
}

fn sections(ui: &mut Ui, status: &Status, actions: &mut Vec<Action>) {
    ui.add(egui::Label::new(RichText::new(&status.title).size(17.0).color(Color32::WHITE)).truncate());
    ui.label(RichText::new(&status.summary).small().weak());
    for control in &status.panel {
        let set = |name: &str, value: String| Action::Set { name: name.to_owned(), value };
        match *control {
            Control::Heading { text } => {
                ui.add_space(6.0);
                ui.label(RichText::new(text.to_uppercase()).small().weak().extra_letter_spacing(1.0));
            }
            Control::Note { ref text } => _ = ui.label(RichText::new(text).small().weak()),
            Control::Buttons { buttons: ref row } => buttons(ui, row, actions),
            Control::List { name, ref value, ref choices, ref disabled, is_open } => {
                actions.extend(list(ui, name, value, choices, disabled, is_open).map(|value| set(name, value)));
            }
            Control::Slider { name, label, value, range: [min, max], is_logarithmic } => {
                let changed = slider(ui, label, value, min..=max, is_logarithmic);
                actions.extend(changed.map(|value| set(name, value.to_string())));
            }
            Control::Part { ref key, ref label, mut is_on } => {
                if ui.checkbox(&mut is_on, label).changed() {
                    actions.push(set(if is_on { "show" } else { "hide" }, key.clone()));
                }
            }
            Control::Figures => {
                figures(ui, status);
                ui.add_space(8.0);
            }
        }
    }
}

fn buttons(ui: &mut Ui, row: &[Button], actions: &mut Vec<Action>) {
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = if row[0].is_on.is_some() { 8.0 } else { 4.0 };
        row.iter().for_each(|each| button(ui, each, actions));
    });
}

fn figures(ui: &mut Ui, status: &Status) {
    let total: f64 = status.stages.iter().map(|(_, ms)| ms).sum();
    for &(stage, ms) in status.stages.iter().chain(&[("all stages", total)]) {
        let rect = row(ui, stage, &format!("{ms:.2} ms"));
        if stage != "all stages" {
            let track = Rect::from_min_size(rect.left_center() + vec2(62.0, -2.0), vec2(84.0, 4.0));
            let share = (ms / total.max(f64::MIN_POSITIVE)) as f32;
            ui.painter().rect_filled(track, 2.0, theme::CONTROL);
            ui.painter().rect_filled(track.with_max_x(track.left() + share * track.width()), 2.0, theme::ACCENT);
        }
    }
    ui.add_space(6.0);
    for (name, value) in &status.figures {
        row(ui, name, value);
    }
}

/// A name on the left and a value on the right.
fn row(ui: &mut Ui, name: &str, value: &str) -> Rect {
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 15.0), Sense::hover());
    let font = egui::FontId::proportional(12.5);
    ui.painter().text(rect.left_center(), egui::Align2::LEFT_CENTER, name, font.clone(), theme::FAINT);
    ui.painter().text(rect.right_center(), egui::Align2::RIGHT_CENTER, value, font, theme::TEXT);
    rect
}
