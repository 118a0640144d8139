// Every kernel, by the way its work is shared out. cuda.cu and cpu.cpp each define the three macros.
// src/render/device.rs lists the same names.
#pragma once

#include "bin.cuh"
#include "cache.cuh"
#include "chains.cuh"
#include "cubes.cuh"
#include "explain.cuh"
#include "extrude.cuh"
#include "inspect.cuh"
#include "lattice.cuh"
#include "pose.cuh"
#include "present.cuh"
#include "raster.cuh"
#include "resample.cuh"
#include "setup.cuh"
#include "surface.cuh"

// A thread for each item: f(frame, item).
PER_ITEM(pose, pose)
PER_ITEM(extrude, extrude)
PER_ITEM(joint, joint)
PER_ITEM(follow, follow)
PER_ITEM(resample, resample)
PER_ITEM(setup, setup)
PER_ITEM(bin, bin)
PER_ITEM(patch, patch)
PER_ITEM(count_ages, count_ages)
PER_ITEM(choose_victims, choose_victims)
PER_ITEM(present, present)

// A team of threads for each item: f(frame, item, items, lane, lanes).
PER_TEAM(raster, raster)
PER_TEAM(install, install)
PER_TEAM(claim, claim)

// A thread for each pixel of the window: f(frame, column, row).
PER_PIXEL(raster_box, raster_box)
PER_PIXEL(march_surface, march_surface<false>)
PER_PIXEL(march_medium, march_medium<sweep_chains<false>>)
PER_PIXEL(march_medium_lit, march_medium<sweep_chains<true>>)
PER_PIXEL(march_surface_cubes, march_surface<true>)
PER_PIXEL(march_medium_cubes, march_medium<sweep_cubes>)
PER_PIXEL(inspect, inspect)
PER_PIXEL(explain, explain)
