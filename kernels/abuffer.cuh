// The A-buffer: for each pixel, a linked list of fragments in one shared array.
#pragma once

#include "bodies.cuh"

FN u32 window_index(const Lens &lens, u32 column, u32 row) {
    return (row - lens.window.y) * lens.window.width + (column - lens.window.x);
}
FN u32 picture_index(const Lens &lens, u32 column, u32 row) { return row * lens.width + column; }

// A team takes this many fragments from the shared array at a time, as all would otherwise queue at one counter.
constexpr u32 FRAGMENT_BATCH = 128;

// The fragments that a team has taken and not yet filled.
struct FragmentBatch {
    u64 next = 0;
    u32 left = 0;
};

// A free fragment for each thread that wants one, or NONE if the array is full. The whole team must call this.
FN u32 take_fragment(const Frame &frame, FragmentBatch &batch, bool wanted, u32 lane) {
    u32 rank;
    const u32 count = team_count(wanted, lane, rank);
    if (count > batch.left) {
        batch = {from_first_lane(lane == 0 ? atomic_add(&frame.counters->fragments, u64(FRAGMENT_BATCH)) : 0),
                 FRAGMENT_BATCH};
    }
    const u64 index = batch.next + rank;
    batch = {batch.next + count, batch.left - count};
    return wanted && index < frame.abuffer.fragment_capacity ? u32(index) : NONE;
}

FN void push_fragment(const ABuffer &abuffer, u32 pixel, u32 index, Fragment fragment) {
    fragment.next = atomic_exchange(&abuffer.heads[pixel], index);
    abuffer.fragments[index] = fragment;
}

// The order does not depend on which thread came first. A fold's two entries are equally deep.
FN bool precedes(const Frame &frame, const Fragment &a, const Fragment &b) {
    return a.entry != b.entry ? a.entry < b.entry : is_lower(frame, a.tet, b.tet);
}

// Sorts a pixel's list and returns its head. A bottom-up merge sort needs no room, however long the list.
FN u32 sort_fragments(const Frame &frame, u32 pixel) {
    Fragment *all = frame.abuffer.fragments;
    u32 *head = &frame.abuffer.heads[pixel];
    if (*head == NONE || all[*head].next == NONE) return *head;
    for (u32 run = 1, merges = 2; merges > 1; run *= 2) {
        u32 *tail = head;
        merges = 0;
        for (u32 left = *head, right = left; left != NONE; left = right, ++merges) {
            u32 left_count = 0, right_count = run;
            for (; left_count < run && right != NONE; ++left_count) right = all[right].next;
            while (left_count > 0 || (right_count > 0 && right != NONE)) {
                const bool from_left =
                    left_count > 0 && (right_count == 0 || right == NONE || precedes(frame, all[left], all[right]));
                const u32 taken = from_left ? left : right, after = all[taken].next;
                *tail = taken;
                tail = &all[taken].next;
                left = from_left ? after : left;
                right = from_left ? right : after;
                left_count -= from_left;
                right_count -= !from_left;
            }
        }
        *tail = NONE;
    }
    return *head;
}
