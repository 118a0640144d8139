//! An A-buffer that the graphics hardware fills, through wgpu, with no window.

use bytemuck::{Pod, Zeroable};
use wgpu::BufferUsages as Usage;
use wgpu::util::{BufferInitDescriptor, DeviceExt};

use crate::Outcome;
use crate::faces::Corner;

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::R8Unorm;

/// These two are as in the shader.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Lens {
    pub scale: [f32; 2],
    pub near: f32,
    pub width: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Fragment {
    pub distance: f32,
    pub tetrahedron: u32,
    next: u32,
    pixel: u32,
}

pub struct Hardware {
    pub name: String,
    device: wgpu::Device,
    queue: wgpu::Queue,
    pipeline: wgpu::RenderPipeline,
}

/// What one pass draws, and into what.
pub struct Job<'a> {
    pub corners: &'a [Corner],
    pub lens: Lens,
    pub height: u32,
    /// Of the list of fragments.
    pub capacity: usize,
}

impl Hardware {
    pub async fn open() -> Outcome<Self> {
        let fastest = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            ..Default::default()
        };
        let adapter = wgpu::Instance::default().request_adapter(&fastest).await?;
        let wanted = wgpu::DeviceDescriptor {
            required_features: wgpu::Features::TIMESTAMP_QUERY,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) = adapter.request_device(&wanted).await?;
        let module = &device.create_shader_module(wgpu::include_wgsl!("abuffer.wgsl"));
        let corners = wgpu::VertexBufferLayout {
            array_stride: size_of::<Corner>() as u64,
            step_mode: wgpu::VertexStepMode::Vertex,
            attributes: &wgpu::vertex_attr_array![0 => Float32x3, 1 => Uint32],
        };
        // A pass needs a target, but nothing is written to it.
        let target = wgpu::ColorTargetState { write_mask: wgpu::ColorWrites::empty(), ..FORMAT.into() };
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[corners],
            },
            primitive: wgpu::PrimitiveState { cull_mode: Some(wgpu::Face::Back), ..Default::default() },
            depth_stencil: None,
            multisample: Default::default(),
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(target)],
            }),
            multiview: None,
            cache: None,
        });
        Ok(Self { name: adapter.get_info().name, device, queue, pipeline })
    }

    /// Fills the A-buffer `passes` times. Returns the milliseconds of each, and each pixel's list after the last.
    pub fn draw(&self, job: &Job, passes: u32) -> Outcome<(Vec<f64>, Vec<Vec<Fragment>>)> {
        let device = &self.device;
        let holding =
            |contents, usage| device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage });
        let corners = holding(bytemuck::cast_slice(job.corners), Usage::VERTEX);
        let lens = holding(bytemuck::bytes_of(&job.lens), Usage::UNIFORM);
        let pixels = job.lens.width as usize * job.height as usize;
        let [count, heads, fragments] = [4, 4 * pixels, size_of::<Fragment>() * job.capacity]
            .map(|bytes| self.buffer(bytes as u64, Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST));
        let entry =
            |(binding, buffer)| wgpu::BindGroupEntry { binding, resource: wgpu::Buffer::as_entire_binding(buffer) };
        let bindings = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.pipeline.get_bind_group_layout(0),
            entries: &Vec::from_iter((0..).zip([&lens, &count, &heads, &fragments]).map(entry)),
        });
        let target = self.target([job.lens.width, job.height]);
        let clock = wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 2 * passes };
        let clock = device.create_query_set(&clock);

        let mut encoder = device.create_command_encoder(&Default::default());
        for index in 0..passes {
            encoder.clear_buffer(&count, 0, None);
            encoder.clear_buffer(&heads, 0, None);
            let mut pass = timed_pass(&mut encoder, &target, &clock, index);
            pass.set_pipeline(&self.pipeline);
            pass.set_bind_group(0, &bindings, &[]);
            pass.set_vertex_buffer(0, corners.slice(..));
            pass.draw(0..job.corners.len() as u32, 0..1);
        }
        let ticks = self.buffer(16 * u64::from(passes), Usage::QUERY_RESOLVE | Usage::COPY_SRC);
        encoder.resolve_query_set(&clock, 0..2 * passes, &ticks, 0);
        self.queue.submit([encoder.finish()]);

        let ms_a_tick = 1e-6 * f64::from(self.queue.get_timestamp_period());
        let times = self.read::<[u64; 2]>(&ticks)?.into_iter().map(|[start, end]| (end - start) as f64 * ms_a_tick);
        let all: Vec<Fragment> = self.read(&fragments)?;
        let at = |link: u32| link.checked_sub(1).map(|index| all[index as usize]);
        let list = |head: u32| std::iter::successors(at(head), |fragment| at(fragment.next)).collect();
        Ok((times.collect(), self.read::<u32>(&heads)?.into_iter().map(list).collect()))
    }

    fn buffer(&self, size: u64, usage: Usage) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
    }

    fn target(&self, [width, height]: [u32; 2]) -> wgpu::TextureView {
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: FORMAT,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
            view_formats: &[],
        });
        texture.create_view(&Default::default())
    }

    fn read<T: Pod>(&self, source: &wgpu::Buffer) -> Outcome<Vec<T>> {
        let copy = self.buffer(source.size(), Usage::MAP_READ | Usage::COPY_DST);
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(source, 0, &copy, 0, source.size());
        self.queue.submit([encoder.finish()]);
        copy.map_async(wgpu::MapMode::Read, .., |outcome| outcome.expect("the buffer can be mapped"));
        self.device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(bytemuck::pod_collect_to_vec(&copy.get_mapped_range(..)))
    }
}

/// A pass that notes its start and its end as pair `index` of a clock.
fn timed_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    view: &wgpu::TextureView,
    clock: &wgpu::QuerySet,
    index: u32,
) -> wgpu::RenderPass<'a> {
    let ops = wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store };
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view,
            depth_slice: None,
            resolve_target: None,
            ops,
        })],
        timestamp_writes: Some(wgpu::RenderPassTimestampWrites {
            query_set: clock,
            beginning_of_pass_write_index: Some(2 * index),
            end_of_pass_write_index: Some(2 * index + 1),
        }),
        ..Default::default()
    })
}
