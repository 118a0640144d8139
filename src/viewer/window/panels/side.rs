//! The side panel: views, camera and figures.

use egui::{Align, Button, Color32, ComboBox, Frame, Layout, Rect, RichText, ScrollArea, Sense, Ui, vec2};
use shellvox::View;

use super::{look, shortcut};
use crate::viewer::Action;
use crate::viewer::status::{Status, describe};
use crate::viewer::window::theme;

pub fn show(ui: &mut Ui, status: &Status, actions: &mut Vec<Action>) {
    // The scroll bar lies in the margin.
    let padded = |ui: &mut Ui| Frame::new().inner_margin(14).show(ui, |ui| sections(ui, status, actions));
    ScrollArea::vertical().auto_shrink(false).show(ui, padded);
}

fn sections(ui: &mut Ui, status: &Status, actions: &mut Vec<Action>) {
    ui.add(egui::Label::new(RichText::new(&status.title).size(17.0).color(Color32::WHITE)).truncate());
    ui.label(RichText::new(&status.summary).small().weak());
    clips(ui, status, actions);
    heading(ui, "VIEW");
    views(ui, status, actions);

    heading(ui, "LOOK");
    look::show(ui, &status.look, actions);
    ui.horizontal(|ui| {
        shortcut(ui.checkbox(&mut { status.lit }, "Lighting"), "L", actions);
        shortcut(ui.checkbox(&mut { status.cubes }, "Cubes"), "N", actions);
    });
    ui.horizontal(|ui| {
        shortcut(ui.checkbox(&mut { status.shadows }, "Shadows"), "S", actions);
        shortcut(ui.checkbox(&mut { status.ground }, "Ground"), "G", actions);
    });

    heading(ui, "CAMERA");
    buttons(ui, [("Front", "1"), ("Right", "3"), ("Top", "7"), ("Reset", "Enter")], actions);
    shortcut(ui.checkbox(&mut { status.orthographic }, "Orthographic"), "5", actions);

    heading(ui, "FRAME");
    figures(ui, status);
    ui.add_space(8.0);
    buttons(ui, [("Copy command", "C"), ("Save", "F12"), ("Help", "H")], actions);
}

fn clips(ui: &mut Ui, status: &Status, actions: &mut Vec<Action>) {
    let Some(current) = status.clip.and_then(|clip| status.clips.get(clip)) else { return };
    heading(ui, "CLIP");
    ComboBox::from_id_salt("clip").selected_text(current).width(ui.available_width()).truncate().show_ui(ui, |ui| {
        for name in &status.clips {
            if ui.selectable_label(name == current, name).clicked() {
                actions.push(Action::Clip { name: name.clone() });
            }
        }
    });
}

fn heading(ui: &mut Ui, text: &str) {
    ui.add_space(10.0);
    ui.label(RichText::new(text).small().weak().extra_letter_spacing(1.0));
}

fn buttons<const N: usize>(ui: &mut Ui, keys: [(&str, &str); N], actions: &mut Vec<Action>) {
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        keys.into_iter().for_each(|(text, key)| shortcut(ui.button(text), key, actions));
    });
}

fn views(ui: &mut Ui, status: &Status, actions: &mut Vec<Action>) {
    ui.with_layout(Layout::top_down_justified(Align::LEFT), |ui| {
        ui.spacing_mut().item_spacing.y = 1.0;
        for &view in View::ALL {
            if ui.add(Button::selectable(view.name() == status.view, describe(view)[0])).clicked() {
                actions.push(Action::View { name: view.name().to_owned() });
            }
        }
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
