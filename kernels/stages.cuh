// Every kernel, by the way its work is shared out. cuda.cu and cpu.cpp each define the macros.
// build.rs makes the host's `Kernel` enum from these lines.
#pragma once

#include "bvh/entries.cuh"
#include "debug/inspect.cuh"
#include "debug/views.cuh"
#include "geometry/extrude.cuh"
#include "geometry/lattice.cuh"
#include "geometry/place.cuh"
#include "geometry/pose.cuh"
#include "geometry/rig.cuh"
#include "geometry/setup.cuh"
#include "octree/cache.cuh"
#include "raster/raster.cuh"
#include "resample/sample.cuh"
#include "shade/ground.cuh"
#include "shade/passes.cuh"
#include "shade/present.cuh"
#include "shade/projection.cuh"
#include "trace/camera.cuh"
#include "trace/occlude.cuh"

// A thread for each item: f(frame, item).
PER_ITEM(place, place<true>)
PER_ITEM(place_all, place<false>)
PER_ITEM(pose_joint, pose_joint)
PER_ITEM(pose, pose)
PER_ITEM(extrude, extrude)
PER_ITEM(setup, setup<true>)
PER_ITEM(setup_for_rays, setup<false>)
PER_ITEM(patch, patch)
PER_ITEM(count_ages, count_ages)
PER_ITEM(choose_victims, choose_victims)
PER_ITEM(gather_rays, gather_rays)
PER_ITEM(resolve, resolve)
PER_ITEM(present, present)
PER_ITEM(map_tet, map_tet)

// A few threads for each item: f(frame, item, lane, lanes).
PER_GROUP(fit_gradient, fit_gradient)
PER_GROUP(deform_lattice, deform_lattice)

// A team of threads for each item: f(frame, item, items, lane, lanes).
PER_TEAM(raster, raster<false>)
PER_TEAM(raster_extra, raster<true>)
PER_TEAM(refit_cage, refit_cage)
PER_TEAM(refit_instances, refit_instances)
PER_TEAM(cast_entries, cast_entries)
PER_TEAM(rate_pixels, rate_pixels)
PER_TEAM(allot_rays, allot_rays)
PER_TEAM(install, install)
PER_TEAM(claim_voxels, claim_voxels)
PER_TEAM(sample_row, sample_row)

// A thread for each of the frame's `pixels`: f(frame, column, row).
// The number is the most registers that a CUDA thread may have. With fewer, more threads run at once.
PER_PIXEL(raster_box, 80, raster_box)
PER_PIXEL(surface, 64, draw_surface<SINGLE_COLORS>)
PER_PIXEL(surface_general, 56, draw_surface<GENERAL>)
PER_PIXEL(surface_shadow, 64, shadow_of_surface<SINGLE_COLORS>)
PER_PIXEL(surface_shadow_general, 72, shadow_of_surface<GENERAL>)
PER_PIXEL(colors, 64, draw_medium<SINGLE_COLORS, false>)
PER_PIXEL(colors_lit, 80, draw_medium<SINGLE_COLORS, true>)
PER_PIXEL(colors_shadow, 72, shadow_of_medium<SINGLE_COLORS>)
PER_PIXEL(scalars, 80, draw_medium<SINGLE_SCALARS, false>)
PER_PIXEL(scalars_lit, 80, draw_medium<SINGLE_SCALARS, true>)
PER_PIXEL(scalars_shadow, 72, shadow_of_medium<SINGLE_SCALARS>)
PER_PIXEL(medium_general, 96, draw_medium<GENERAL, false>)
PER_PIXEL(medium_lit_general, 96, draw_medium<GENERAL, true>)
PER_PIXEL(medium_shadow_general, 96, shadow_of_medium<GENERAL>)
PER_PIXEL(project, 96, project)
PER_PIXEL(debug_view, 128, debug_view)
PER_PIXEL(ground, 80, ground)
PER_PIXEL(inspect, 80, inspect)

// The same, with teams that take them from a queue: f(frame). The second number is the threads of a CUDA block.
PER_QUEUE(trace, 128, 512, trace)
PER_QUEUE(occlude, 80, 64, occlude)
