// The A-buffer: for each pixel, a linked list of fragments in one shared array.
#pragma once

#include "geometry/instances.cuh"

FN u32 window_index(const Lens &lens, u32 column, u32 row) {
    return (row - lens.window.y) * lens.window.width + (column - lens.window.x);
}

// In a fragment's tetrahedron, once the march has followed its chain up to a sample that may hold matter.
constexpr u32 IN_MATTER = 1u << 31;
// The `table_coord` of a chain that has no last sample.
constexpr f32 NO_VALUE = -1.0f;
// A list of up to this many fragments is sorted by insertion.
constexpr u32 SHORT_LIST = 24;

// What a thread keeps while it adds fragments.
struct FragmentWriter {
    u32 shard;
    // The fragments that its team has taken and not yet filled.
    u64 next = 0;
    u32 left = 0;
    // Its last fragment, and the one that this displaced. That link is stored late, so as not to wait for it.
    u32 unlinked = NONE, link = NONE;
};

FN void finish(const ABuffer &abuffer, const FragmentWriter &writer) {
    if (writer.unlinked != NONE) abuffer.fragments[writer.unlinked].next = writer.link;
}

// Adds a fragment if this thread wants one, and there is room. The whole team must call this.
FN void push_fragment(const Frame &frame, FragmentWriter &writer, bool wanted, u32 lane, u32 pixel, f32 entry,
                      u32 tet) {
    u32 rank;
    const u32 count = team_count(wanted, lane, rank);
    if (count > writer.left) {
        u64 *counter = &frame.counters->shards[writer.shard].fragment_batches;
        writer.next =
            (from_first_lane(lane == 0 ? atomic_add(counter, u64(1)) : 0) * SHARDS + writer.shard) * FRAGMENT_BATCH;
        writer.left = FRAGMENT_BATCH;
    }
    const u64 index = writer.next + rank;
    writer.next += count;
    writer.left -= count;
    if (!wanted || index >= frame.abuffer.fragment_capacity) return;
    finish(frame.abuffer, writer);
    frame.abuffer.fragments[index] = {entry, tet, NONE, NO_VALUE};
    writer.unlinked = u32(index);
    writer.link = atomic_exchange(&frame.abuffer.heads[pixel], u32(index));
}

// The order does not depend on which thread came first. A fold's two entries are equally deep.
FN bool precedes(const Frame &frame, const Fragment &a, const Fragment &b) {
    if (a.entry != b.entry) return a.entry < b.entry;
    if ((a.tet ^ b.tet) & IN_MATTER) return a.tet < b.tet;
    return is_lower(frame, a.tet & ~IN_MATTER, b.tet & ~IN_MATTER);
}

// Puts a fragment into a sorted list, and counts those before it. Only its link is stored.
FN u32 insert_fragment(const Frame &frame, u32 &head, u32 index, const Fragment &fragment) {
    Fragment *all = frame.abuffer.fragments;
    u32 before = NONE, after = head, passed = 0;
    for (bool is_passed = after != NONE; is_passed;) {
        const Fragment other = all[after];
        is_passed = precedes(frame, other, fragment);
        passed += is_passed;
        before = is_passed ? after : before;
        after = is_passed ? other.next : after;
        is_passed &= after != NONE;
    }
    all[index].next = after;
    if (before != NONE) all[before].next = index;
    head = before == NONE ? index : head;
    return passed;
}

// A bottom-up merge sort needs no room, however long the list.
template <class Less> FN void merge_sort(Fragment *all, u32 *head, Less less) {
    for (u32 run = 1, merges = 2; merges > 1; run *= 2) {
        u32 *tail = head;
        merges = 0;
        for (u32 left = *head, right = left; left != NONE; left = right, ++merges) {
            u32 left_count = 0, right_count = run;
            for (; left_count < run && right != NONE; ++left_count) right = all[right].next;
            while (left_count > 0 || (right_count > 0 && right != NONE)) {
                const bool from_left =
                    left_count > 0 && (right_count == 0 || right == NONE || less(all[left], all[right]));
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
}

// Sorts a pixel's list and returns its head.
FN u32 sort_fragments(const Frame &frame, u32 pixel) {
    Fragment *all = frame.abuffer.fragments;
    u32 *head = &frame.abuffer.heads[pixel];
    u32 sorted = *head, rest = sorted == NONE ? NONE : all[sorted].next;
    if (rest == NONE) return sorted;
    all[sorted].next = NONE;
    for (u32 count = 1; (count < SHORT_LIST) & (rest != NONE); ++count) {
        const Fragment fragment = all[rest];
        insert_fragment(frame, sorted, rest, fragment);
        rest = fragment.next;
    }
    *head = sorted;
    if (rest == NONE) return sorted;
    while (all[sorted].next != NONE) sorted = all[sorted].next;
    all[sorted].next = rest;
    merge_sort(all, head, [&](const Fragment &a, const Fragment &b) { return precedes(frame, a, b); });
    return *head;
}
