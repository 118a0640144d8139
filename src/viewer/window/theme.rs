//! The window's colours and type. `serve/page.css` has the same.

use egui::{Color32, Context, CornerRadius, FontId, Stroke, TextStyle, Theme, vec2};

pub const PANEL: Color32 = Color32::from_rgb(0x17, 0x1b, 0x21);
pub const CONTROL: Color32 = Color32::from_rgb(0x2a, 0x30, 0x3a);
pub const TEXT: Color32 = Color32::from_rgb(0xdc, 0xe1, 0xe8);
pub const FAINT: Color32 = Color32::from_rgb(0x8c, 0x96, 0xa4);
pub const ACCENT: Color32 = Color32::from_rgb(0xf0, 0x8a, 0x3c);
pub const ERROR: Color32 = Color32::from_rgb(0x8f, 0x26, 0x26);

pub fn install(context: &Context) {
    context.set_theme(Theme::Dark);
    context.style_mut(|style| {
        for (text, size) in [(TextStyle::Body, 13.5), (TextStyle::Button, 13.5), (TextStyle::Small, 11.5)] {
            style.text_styles.insert(text, FontId::proportional(size));
        }
        style.animation_time = 0.0;
        style.interaction.selectable_labels = false;
        (style.spacing.item_spacing, style.spacing.button_padding) = (vec2(8.0, 4.0), vec2(8.0, 3.0));
        // Nothing else shows that a panel goes on below the window's edge.
        style.spacing.scroll.dormant_handle_opacity = 0.6;

        let visuals = &mut style.visuals;
        visuals.panel_fill = PANEL;
        visuals.window_fill = PANEL;
        visuals.window_stroke = Stroke::new(1.0, CONTROL);
        visuals.selection.bg_fill = ACCENT;
        visuals.selection.stroke.color = Color32::BLACK;
        visuals.weak_text_color = Some(FAINT);
        visuals.slider_trailing_fill = true;
        let widgets = &mut visuals.widgets;
        widgets.noninteractive.bg_stroke.color = CONTROL;
        (widgets.inactive.bg_fill, widgets.inactive.weak_bg_fill) = (CONTROL, CONTROL);
        for widget in [&mut widgets.noninteractive, &mut widgets.inactive, &mut widgets.hovered, &mut widgets.active] {
            widget.fg_stroke.color = TEXT;
            widget.corner_radius = CornerRadius::same(4);
        }
    });
}
