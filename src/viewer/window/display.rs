//! Paints egui and the picture into a window.

use std::sync::Arc;
use std::time::Instant;

use egui::{CentralPanel, TextureId, Ui, ViewportId};
use egui_wgpu::{RendererOptions, ScreenDescriptor};
use pixels::wgpu::SurfaceError::{Lost, Outdated, Timeout};
use pixels::{Pixels, PixelsBuilder, SurfaceTexture, wgpu};
use shellvox::Result;
use winit::event::WindowEvent;
use winit::window::Window;

use super::{no_window, theme};
use crate::viewer::session::Frame;

pub struct Display {
    input: egui_winit::State,
    painter: egui_wgpu::Renderer,
    /// Its buffer holds the picture, which egui paints between the panels.
    pixels: Pixels<'static>,
    picture: Option<TextureId>,
    surface_size: [u32; 2],
    title: String,
    window: Arc<Window>,
}

impl Display {
    pub fn new(window: Arc<Window>) -> Result<Self> {
        let size = window.inner_size();
        let surface_size = [size.width.max(1), size.height.max(1)];
        // Neither format converts, so the picture's bytes reach the screen as they are.
        let pixels = PixelsBuilder::new(1, 1, SurfaceTexture::new(surface_size[0], surface_size[1], window.clone()))
            .texture_format(wgpu::TextureFormat::Rgba8Unorm)
            .surface_texture_format(wgpu::TextureFormat::Bgra8Unorm)
            .build()
            .map_err(no_window)?;
        let options = RendererOptions { dithering: false, ..RendererOptions::default() };
        let painter = egui_wgpu::Renderer::new(pixels.device(), pixels.render_texture_format(), options);

        let context = egui::Context::default();
        theme::install(&context);
        // egui times a press by its frames, so one slow frame would lose a click.
        context.options_mut(|options| options.input_options.max_click_duration = f64::INFINITY);
        let scale = window.scale_factor() as f32;
        let longest = pixels.device().limits().max_texture_dimension_2d;
        let input =
            egui_winit::State::new(context, ViewportId::ROOT, &window, Some(scale), None, Some(longest as usize));
        Ok(Self { input, painter, pixels, picture: None, surface_size, title: String::new(), window })
    }

    pub fn has_pixels(&self) -> bool {
        let size = self.window.inner_size();
        size.width > 0 && size.height > 0
    }

    pub fn request_redraw(&self) {
        self.window.request_redraw();
    }

    pub fn take_event(&mut self, event: &WindowEvent) {
        if self.input.on_window_event(&self.window, event).repaint {
            self.request_redraw();
        }
    }

    pub fn set_title(&mut self, title: String) {
        if title != self.title {
            self.window.set_title(&title);
            self.title = title;
        }
    }

    /// Returns the texture under which egui knows the picture.
    pub fn set_picture(&mut self, frame: &Frame) -> Result<TextureId> {
        let extent = self.pixels.context().texture_extent;
        if [extent.width, extent.height] != frame.size {
            self.pixels.resize_buffer(frame.size[0], frame.size[1]).map_err(no_window)?;
            self.picture.take().inspect(|picture| self.painter.free_texture(picture));
        }
        self.pixels.frame_mut().copy_from_slice(&frame.rgba);
        Ok(*self.picture.get_or_insert_with(|| {
            let view = self.pixels.texture().create_view(&wgpu::TextureViewDescriptor::default());
            self.painter.register_native_texture(self.pixels.device(), &view, wgpu::FilterMode::Linear)
        }))
    }

    /// Lays out and paints one frame. Returns when egui wants the next.
    pub fn paint(&mut self, mut contents: impl FnMut(&mut Ui)) -> Result<Option<Instant>> {
        let context = self.input.egui_ctx().clone();
        let output = context.run(self.input.take_egui_input(&self.window), |context| {
            CentralPanel::default().frame(egui::Frame::NONE).show(context, &mut contents);
        });
        self.input.handle_platform_output(&self.window, output.platform_output);
        let shapes = context.tessellate(output.shapes, output.pixels_per_point);
        for (id, change) in &output.textures_delta.set {
            self.painter.update_texture(self.pixels.device(), self.pixels.queue(), *id, change);
        }

        let size = <[u32; 2]>::from(self.window.inner_size()).map(|side| side.max(1));
        if std::mem::replace(&mut self.surface_size, size) != size {
            self.pixels.resize_surface(size[0], size[1]).map_err(no_window)?;
        }
        let screen = ScreenDescriptor { size_in_pixels: size, pixels_per_point: output.pixels_per_point };
        let painted = self.pixels.render_with(|encoder, view, gpu| {
            self.painter.update_buffers(&gpu.device, &gpu.queue, encoder, &shapes, &screen);
            let target = wgpu::RenderPassColorAttachment {
                view,
                depth_slice: None,
                resolve_target: None,
                ops: wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::BLACK), store: wgpu::StoreOp::Store },
            };
            let pass = wgpu::RenderPassDescriptor { color_attachments: &[Some(target)], ..Default::default() };
            self.painter.render(&mut encoder.begin_render_pass(&pass).forget_lifetime(), &shapes, &screen);
            Ok(())
        });
        match painted {
            // The window has changed size meanwhile, or is hidden.
            Err(pixels::Error::Surface(Outdated | Lost | Timeout)) => self.request_redraw(),
            painted => painted.map_err(no_window)?,
        }
        output.textures_delta.free.iter().for_each(|id| self.painter.free_texture(id));
        Ok(output
            .viewport_output
            .get(&ViewportId::ROOT)
            .and_then(|root| Instant::now().checked_add(root.repaint_delay)))
    }
}
