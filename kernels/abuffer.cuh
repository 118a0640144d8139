// The A-buffer: for each pixel, a linked list of fragments in one shared array.
#pragma once

#include "math.cuh"

FN u32 window_index(const Lens &lens, u32 column, u32 row) {
    return (row - lens.window.y) * lens.window.width + (column - lens.window.x);
}

// Fragments that one thread has taken from the shared array and not yet filled.
struct FragmentBatch {
    u64 next = 0, end = 0;
};

// Adds a fragment to a pixel's list and returns its index, or NONE if the array is full.
FN u32 push_fragment(const Frame &frame, FragmentBatch &batch, u32 pixel, Fragment fragment) {
    if (FRAGMENT_BATCH == 1 || batch.next == batch.end) {
        batch.next = atomic_add(&frame.counters->fragments, u64(FRAGMENT_BATCH));
        batch.end = batch.next + FRAGMENT_BATCH;
    }
    const u64 index = batch.next++;
    if (index >= frame.abuffer.fragment_capacity) return NONE;
    fragment.next = atomic_exchange(&frame.abuffer.heads[pixel], u32(index));
    frame.abuffer.fragments[index] = fragment;
    return u32(index);
}

// The order does not depend on which thread came first. A fold's two entries are equally deep.
FN bool precedes(const Fragment &a, const Fragment &b) {
    return a.entry != b.entry ? a.entry < b.entry : a.tet < b.tet;
}

// Sorts a pixel's list and returns its head. A bottom-up merge sort needs no room, however long the list.
FN u32 sort_fragments(const ABuffer &abuffer, u32 pixel) {
    Fragment *all = abuffer.fragments;
    u32 *head = &abuffer.heads[pixel];
    if (*head == NONE || all[*head].next == NONE) return *head;
    for (u32 run = 1, merges = 2; merges > 1; run *= 2) {
        u32 *tail = head;
        merges = 0;
        for (u32 left = *head, right = left; left != NONE; left = right, ++merges) {
            u32 left_count = 0, right_count = run;
            for (; left_count < run && right != NONE; ++left_count) right = all[right].next;
            while (left_count > 0 || (right_count > 0 && right != NONE)) {
                const bool from_left =
                    left_count > 0 && (right_count == 0 || right == NONE || precedes(all[left], all[right]));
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
