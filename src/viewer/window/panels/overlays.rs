//! What floats over the picture: the legend, a message, a pixel's segments and the help.

use egui::{Align2, Area, Color32, Frame, Grid, Rect, RichText, ScrollArea, Sense, Stroke, Ui, Vec2, vec2};

use super::controls::shortcut;
use crate::viewer::Action;
use crate::viewer::shortcuts::{self, DISMISS_KEY};
use crate::viewer::status::{Inspection, Legend, Status};
use crate::viewer::window::theme;

const MARGIN: f32 = 12.0;
const WINDOW_HELP: &[[&str; 2]] = &[["Drop files", "Open a volume, a mesh or both"], ["F5", "Reload the files"]];

pub fn show(ui: &Ui, picture: Rect, status: &Status, actions: &mut Vec<Action>) {
    if picture.width().min(picture.height()) < 8.0 * MARGIN {
        return;
    }
    if let Some(shown) = status.legend.as_ref().filter(|_| status.shows_panels) {
        card(ui, "legend", picture, Align2::LEFT_BOTTOM, theme::PANEL, |ui| legend(ui, shown));
    }
    if let Some(inspection) = &status.inspection {
        let centre = picture.min + picture.size() * Vec2::from(inspection.at);
        for (width, color) in [(4.0, Color32::BLACK), (2.0, Color32::WHITE)] {
            ui.painter().circle_stroke(centre, 8.0 - 0.5 * width, Stroke::new(width, color));
        }
        card(ui, "segments", picture, Align2::LEFT_TOP, theme::PANEL, |ui| segments(ui, inspection, actions));
    }
    if let Some(notice) = &status.notice {
        let fill = if notice.is_error { theme::ERROR } else { theme::CONTROL };
        card(ui, "notice", picture, Align2::CENTER_TOP, fill, |ui| {
            let label = egui::Label::new(RichText::new(&notice.text).color(Color32::WHITE)).sense(Sense::click());
            shortcut(ui.add(label.wrap()), DISMISS_KEY, actions);
        });
    }
    if status.shows_help {
        card(ui, "help", picture, Align2::CENTER_CENTER, theme::PANEL, help);
    }
}

fn card(ui: &Ui, name: &str, picture: Rect, place: Align2, fill: Color32, contents: impl FnOnce(&mut Ui)) {
    let room = picture.shrink(MARGIN);
    Area::new(ui.id().with(name)).pivot(place).fixed_pos(place.pos_in_rect(&room)).show(ui.ctx(), |ui| {
        ui.set_max_size(room.size() - Vec2::splat(2.0 * MARGIN));
        Frame::new().fill(fill.gamma_multiply(0.95)).corner_radius(6).inner_margin(MARGIN).show(ui, contents);
    });
}

fn legend(ui: &mut Ui, legend: &Legend) {
    ui.label(legend.caption);
    if legend.swatches.is_empty() {
        return;
    }
    ui.horizontal(|ui| {
        for &(label, [r, g, b]) in &legend.swatches {
            let (swatch, _) = ui.allocate_exact_size(vec2(11.0, 11.0), Sense::hover());
            ui.painter().rect_filled(swatch, 2.0, Color32::from_rgb(r, g, b));
            ui.add_space(-4.0);
            ui.label(RichText::new(label).small());
        }
    });
}

fn segments(ui: &mut Ui, inspection: &Inspection, actions: &mut Vec<Action>) {
    ui.horizontal(|ui| {
        if ui.small_button("×").clicked() {
            actions.push(Action::Inspect { at: None });
        }
        ui.label(RichText::new(&inspection.heading).color(Color32::WHITE));
    });
    if inspection.rows.is_empty() {
        return;
    }
    ScrollArea::vertical().max_height(170.0).show(ui, |ui| {
        Grid::new("segments").min_row_height(14.0).spacing([14.0, 2.0]).show(ui, |ui| {
            inspection.columns.iter().for_each(|&column| _ = ui.label(RichText::new(column).small().weak()));
            ui.end_row();
            for row in &inspection.rows {
                row.iter().for_each(|cell| _ = ui.label(RichText::new(cell).small()));
                ui.end_row();
            }
        });
    });
}

fn help(ui: &mut Ui) {
    ScrollArea::vertical().show(ui, |ui| {
        Grid::new("help").spacing([24.0, 3.0]).show(ui, |ui| {
            for &[keys, effect] in shortcuts::help().iter().chain(WINDOW_HELP) {
                ui.label(RichText::new(keys).color(theme::ACCENT));
                ui.label(effect);
                ui.end_row();
            }
        });
    });
}
