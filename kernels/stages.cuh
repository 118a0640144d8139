// Every kernel, by the way its work is shared out. cuda.cu and cpu.cpp each define the three macros.
// src/render/device.rs lists the same names.
#pragma once

#include "cache.cuh"
#include "chains.cuh"
#include "cubes.cuh"
#include "explain.cuh"
#include "extrude.cuh"
#include "ground.cuh"
#include "inspect.cuh"
#include "lattice.cuh"
#include "paint.cuh"
#include "place.cuh"
#include "pose.cuh"
#include "present.cuh"
#include "raster.cuh"
#include "resample.cuh"
#include "rig.cuh"
#include "setup.cuh"
#include "surface.cuh"

// A kernel may take some of the frame's choices as given, which makes them constants in all that it calls.
FN void as_it_is(Frame &) {}
FN void for_a_crowd(Frame &frame) { frame.march.crowded = 1; }
template <bool cubes> FN void for_one(Frame &frame) {
    Matter &matter = frame.march.lone;
    frame.march.crowded = matter.tree = matter.step_shift = 0;
    matter.density = 1.0f;
    matter.nearest = cubes;
}
template <u32 goal> FN void for_one_with(Frame &frame) {
    for_one<false>(frame);
    frame.march.goal = goal;
}

// A thread for each item: f(frame, item).
PER_ITEM(place, place)
PER_ITEM(control, control)
PER_ITEM(pose, pose)
PER_ITEM(extrude, extrude)
PER_ITEM(follow, follow)
PER_ITEM(resample, resample)
PER_ITEM(setup, setup)
PER_ITEM(patch, patch)
PER_ITEM(count_ages, count_ages)
PER_ITEM(choose_victims, choose_victims)
PER_ITEM(develop, develop)
PER_ITEM(present, present)

// A team of threads for each item: f(frame, item, items, lane, lanes).
PER_TEAM(raster, raster)
PER_TEAM(install, install)
PER_TEAM(claim, claim)

// A thread for each pixel of the window: f(frame, column, row).
// The number is of the blocks that must fit a multiprocessor. Fewer leave a thread more registers.
PER_PIXEL(raster_box, 12, as_it_is, raster_box)
PER_PIXEL(march_surface, 12, for_one<false>, march_surface)
PER_PIXEL(march_surface_cubes, 12, for_one<true>, march_surface)
PER_PIXEL(march_surface_crowd, 16, for_a_crowd, march_surface)
PER_PIXEL(paint, 16, as_it_is, paint)
PER_PIXEL(march_medium, 10, for_one_with<GOAL_UNLIT>, march_medium<sweep_chains>)
PER_PIXEL(march_medium_lit, 8, for_one_with<GOAL_LIT>, march_medium<sweep_chains>)
PER_PIXEL(march_medium_shadow, 8, for_one_with<GOAL_SHADOW>, march_medium<sweep_chains>)
PER_PIXEL(march_medium_cubes, 12, as_it_is, march_medium<sweep_cubes>)
PER_PIXEL(march_medium_crowd, 8, for_a_crowd, march_medium<sweep_chains>)
PER_PIXEL(ground, 12, as_it_is, ground)
PER_PIXEL(inspect, 12, as_it_is, inspect)
PER_PIXEL(explain, 8, as_it_is, explain)
