// Draws the entry faces of a cage into per-pixel linked lists, as `kernels/raster/` does.

struct Lens {
    // From view space, in which x is right, y down and z forward, to clip space.
    scale: vec2f,
    near: f32,
    width: u32,
}

struct Fragment {
    distance: f32,
    tetrahedron: u32,
    // One more than the index of the pixel's next fragment, so that cleared memory is an empty list.
    next: u32,
    pixel: u32,
}

@group(0) @binding(0) var<uniform> lens: Lens;
@group(0) @binding(1) var<storage, read_write> count: atomic<u32>;
@group(0) @binding(2) var<storage, read_write> heads: array<atomic<u32>>;
@group(0) @binding(3) var<storage, read_write> fragments: array<Fragment>;

struct Corner {
    @builtin(position) screen: vec4f,
    @location(0) position: vec3f,
    @location(1) @interpolate(flat) tetrahedron: u32,
}

@vertex
fn project(@location(0) position: vec3f, @location(1) tetrahedron: u32) -> Corner {
    return Corner(vec4f(position.xy * lens.scale, position.z - lens.near, position.z), position, tetrahedron);
}

@fragment
fn link(corner: Corner) -> @location(0) vec4f {
    let index = atomicAdd(&count, 1u);
    let pixel = u32(corner.screen.y) * lens.width + u32(corner.screen.x);
    if index < arrayLength(&fragments) {
        let next = atomicExchange(&heads[pixel], index + 1u);
        fragments[index] = Fragment(length(corner.position), corner.tetrahedron, next, pixel);
    }
    return vec4f();
}
