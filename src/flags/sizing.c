/* The first and largest sizes of the heap and its generations. Without FollowLiveData they equal
 * HotSpot 8's to the byte, which is why the order of the steps matters, and why a step may round
 * what a later one replaces. */
#include "flags/steps.h"
#include "policy/sizer.h"

#define HEAP_ALIGNMENT (2 * TN_MB) /* what one page of cards covers */
#define SMALLEST_REGION TN_MB
#define LARGEST_REGION (32 * TN_MB)
#define FIRST_HEAP (2 * TN_FIRST_YOUNG_BYTES)
/* With fewer, G1 could not both keep an object and allocate another. */
#define FEWEST_REGIONS 2
#define COMPRESSED_REACH (32 * TN_GB)

struct sizer {
    struct tn_flags *f;
    size_t least_heap;      /* -Xms; without it, less than the initial size */
    size_t space_alignment; /* of generations and spaces */
    size_t heap_alignment;
    bool young_binds, old_binds; /* NewSize and OldSize were given, and have not been overruled */
};

/* The heap */

size_t tn_largest_compressed_heap(const struct tn_flags *f) {
    return COMPRESSED_REACH - (f->collector == TN_G1 ? LARGEST_REGION : HEAP_ALIGNMENT);
}

static void choose_compression(struct tn_flags *f) {
    if (tn_max(f->MaxHeapSize, f->InitialHeapSize) <= tn_largest_compressed_heap(f)) {
        TN_PREFER(f, UseCompressedOops, true, "the heap is under 32G");
    } else {
        if (f->UseCompressedOops && TN_FLAG_GIVEN(f, UseCompressedOops))
            tn_flags_warn(f, "UseCompressedOops is turned off: it needs a heap under 32G");
        TN_DERIVE(f, UseCompressedOops, false, "the heap is not under 32G");
    }
    if (f->UseCompressedClassPointers && !f->UseCompressedOops) {
        if (TN_FLAG_GIVEN(f, UseCompressedClassPointers))
            tn_flags_warn(f,
                          "UseCompressedClassPointers is turned off: it needs UseCompressedOops");
        TN_DERIVE(f, UseCompressedClassPointers, false, "follows UseCompressedOops");
    }
    TN_PREFER(f, UseCompressedClassPointers, f->UseCompressedOops, "follows UseCompressedOops");
}

bool tn_flags_need_memory_size(const struct tn_flags *f) {
    return !TN_FLAG_GIVEN(f, MaxRAM) && !(TN_FLAG_GIVEN(f, MaxHeapSize) && f->InitialHeapSize);
}

static void convert_fractions(struct tn_flags *f) {
    if (TN_FLAG_GIVEN(f, MaxRAMFraction))
        TN_PREFER(f, MaxRAMPercentage, 100.0 / f->MaxRAMFraction, "100 / MaxRAMFraction");
    if (TN_FLAG_GIVEN(f, MinRAMFraction))
        TN_PREFER(f, MinRAMPercentage, 100.0 / f->MinRAMFraction, "100 / MinRAMFraction");
    if (TN_FLAG_GIVEN(f, InitialRAMFraction))
        TN_PREFER(f, InitialRAMPercentage, 100.0 / f->InitialRAMFraction,
                  "100 / InitialRAMFraction");
}

static size_t share_of(size_t memory, double percent) {
    return (size_t)((double)tn_min(memory, TN_LARGEST_HEAP) * percent / 100);
}

/* A share that is asked for by name is not cut to suit compressed references that nobody uses. */
static bool has_uncapped_share(const struct tn_flags *f) {
    return f->FollowLiveData &&
           (TN_FLAG_GIVEN(f, MaxRAMPercentage) || TN_FLAG_GIVEN(f, MaxRAMFraction));
}

static void choose_max_heap(struct tn_flags *f, size_t memory) {
    size_t modest = f->MaxHeapSize;
    if (share_of(memory, f->MinRAMPercentage) < modest)
        TN_DERIVE(f, MaxHeapSize, share_of(memory, f->MinRAMPercentage),
                  "MinRAMPercentage of a small memory");
    else if (share_of(memory, f->MaxRAMPercentage) < modest)
        TN_DERIVE(f, MaxHeapSize, modest, "MaxRAMPercentage of the memory is under 124.8M");
    else
        TN_DERIVE(f, MaxHeapSize, share_of(memory, f->MaxRAMPercentage),
                  "MaxRAMPercentage of the memory");
    if (f->ErgoHeapSizeLimit)
        TN_ADJUST(f, MaxHeapSize, tn_min(f->MaxHeapSize, f->ErgoHeapSizeLimit),
                  "ErgoHeapSizeLimit");
    bool keeps_compression =
        !has_uncapped_share(f) || f->needs_compression || TN_FLAG_GIVEN(f, UseCompressedOops);
    if (f->UseCompressedOops &&
        keeps_compression) /* HotSpot leaves the first 2G of addresses alone */
        TN_ADJUST(f, MaxHeapSize, tn_min(f->MaxHeapSize, tn_largest_compressed_heap(f) - 2 * TN_GB),
                  "the largest default with compressed references");
    TN_ADJUST(f, MaxHeapSize, tn_min(f->MaxHeapSize, tn_address_space_left() / 3),
              "a third of what the limits on address space and data leave");
    TN_ADJUST(f, MaxHeapSize, tn_max(f->MaxHeapSize, f->MinHeapSize), "at least MinHeapSize");
    TN_ADJUST(f, MaxHeapSize, tn_max(f->MaxHeapSize, f->InitialHeapSize),
              "at least InitialHeapSize");
    if (!keeps_compression) choose_compression(f);
}

static void choose_initial_heap(struct sizer *s, size_t memory) {
    struct tn_flags *f = s->f;
    s->least_heap = f->least_heap ? f->least_heap : f->NewSize + f->OldSize;
    if (f->InitialHeapSize) {
        s->least_heap = tn_min(s->least_heap, f->InitialHeapSize);
        return;
    }
    s->least_heap = tn_min(s->least_heap, f->MaxHeapSize);
    if (f->FollowLiveData && !TN_FLAG_GIVEN(f, InitialRAMPercentage) &&
        !TN_FLAG_GIVEN(f, InitialRAMFraction))
        TN_DERIVE(f, InitialHeapSize, FIRST_HEAP, "FollowLiveData starts small");
    else
        TN_DERIVE(f, InitialHeapSize, share_of(memory, f->InitialRAMPercentage),
                  "InitialRAMPercentage of the memory");
    TN_ADJUST(f, InitialHeapSize, tn_max(f->InitialHeapSize, f->MinHeapSize),
              "at least MinHeapSize");
    TN_ADJUST(f, InitialHeapSize, tn_max(f->InitialHeapSize, s->least_heap),
              "room for both generations");
    TN_ADJUST(f, InitialHeapSize, tn_min(f->InitialHeapSize, f->MaxHeapSize),
              "at most MaxHeapSize");
}

static void choose_alignments(struct sizer *s) {
    struct tn_flags *f = s->f;
    s->space_alignment = f->collector == TN_PARALLEL ? 512 * TN_KB : 64 * TN_KB;
    if (f->collector == TN_G1) {
        /* A heap that may stay small must not have large regions only because it may also grow. */
        if (f->FollowLiveData && f->InitialHeapSize < f->MaxHeapSize / 4)
            TN_PREFER(f, G1HeapRegionSize, f->MaxHeapSize / 8192,
                      "about 1/8192 of the maximum heap");
        TN_PREFER(f, G1HeapRegionSize, (f->InitialHeapSize + f->MaxHeapSize) / 2 / 2048,
                  "about 1/2048 of the mean of the initial and maximum heap");
        size_t region = tn_clamp(f->G1HeapRegionSize, SMALLEST_REGION, LARGEST_REGION);
        s->space_alignment = (size_t)1 << tn_log2(region);
        TN_ROUND(f, G1HeapRegionSize, s->space_alignment);
    }
    s->heap_alignment = tn_max(s->space_alignment, HEAP_ALIGNMENT);
}

static bool align_heap(struct sizer *s, tn_error *error) {
    struct tn_flags *f = s->f;
    if (f->InitialHeapSize > f->MaxHeapSize)
        return TN_REFUSE(error, "the initial heap (-Xms%s) is larger than the maximum (-Xmx%s)",
                         tn_size_text(f->InitialHeapSize).text, tn_size_text(f->MaxHeapSize).text);
    if (f->InitialHeapSize < TN_MB)
        return TN_REFUSE(
            error, "the %s heap (%s) is too small: the least is 1M",
            f->MaxHeapSize < TN_MB ? "maximum" : "initial",
            tn_size_text(f->MaxHeapSize < TN_MB ? f->MaxHeapSize : f->InitialHeapSize).text);
    s->least_heap = tn_align_up(tn_max(s->least_heap, 1), s->heap_alignment);
    TN_ROUND(f, InitialHeapSize, tn_align_up(f->InitialHeapSize, s->heap_alignment));
    TN_ROUND(f, MaxHeapSize, tn_align_up(f->MaxHeapSize, s->heap_alignment));
    TN_ROUND(f, MinHeapDeltaBytes, tn_align_up(f->MinHeapDeltaBytes, s->space_alignment));
    return true;
}

static bool choose_floor(struct tn_flags *f, tn_error *error) {
    if (!f->MinHeapSize) TN_DERIVE(f, MinHeapSize, f->InitialHeapSize, "follows InitialHeapSize");
    if (f->MinHeapSize > f->InitialHeapSize)
        return TN_REFUSE(error, "MinHeapSize (%s) is larger than the initial heap (%s)",
                         tn_size_text(f->MinHeapSize).text, tn_size_text(f->InitialHeapSize).text);
    if (f->SoftMaxHeapSize > f->MaxHeapSize)
        return TN_REFUSE(error, "SoftMaxHeapSize (%s) is larger than the maximum heap (%s)",
                         tn_size_text(f->SoftMaxHeapSize).text, tn_size_text(f->MaxHeapSize).text);
    if (!f->FollowLiveData || f->MinHeapSize < f->MaxHeapSize) return true;
    if (TN_FLAG_GIVEN(f, FollowLiveData))
        tn_flags_warn(f, "FollowLiveData has no effect in a heap of a fixed size");
    TN_DERIVE(f, FollowLiveData, false, "the heap has a fixed size");
    return true;
}

/* The young generation */

static void start_young_small(struct sizer *s) {
    struct tn_flags *f = s->f;
    if (TN_FLAG_GIVEN(f, NewSize) || TN_FLAG_GIVEN(f, NewRatio)) return;
    size_t most = TN_FLAG_UNSET(f, MaxNewSize) ? f->MaxHeapSize / (f->NewRatio + 1) : f->MaxNewSize;
    TN_DERIVE(f, NewSize, tn_min(TN_FIRST_YOUNG_BYTES, most), "FollowLiveData starts small");
    s->young_binds = true;
}

static void raise_max_young_to_initial(struct tn_flags *f) {
    if (f->NewSize <= f->MaxNewSize) return;
    if (TN_FLAG_GIVEN(f, MaxNewSize) && TN_FLAG_GIVEN(f, NewSize))
        tn_flags_warn(f, "MaxNewSize is raised to NewSize, %s", tn_size_text(f->NewSize).text);
    TN_DERIVE(f, MaxNewSize, f->NewSize, "at least NewSize");
}

static void size_g1_young(struct tn_flags *f) {
    size_t region = f->G1HeapRegionSize, regions = f->MaxHeapSize / region;
    bool sized = TN_FLAG_GIVEN(f, NewSize) || TN_FLAG_GIVEN(f, MaxNewSize);
    if (TN_FLAG_GIVEN(f, NewRatio) && sized)
        tn_flags_warn(f, "NewRatio has no effect beside NewSize, MaxNewSize or -Xmn");
    if (TN_FLAG_GIVEN(f, NewRatio) && !sized)
        TN_DERIVE(f, MaxNewSize, regions / (f->NewRatio + 1) * region,
                  "MaxHeapSize / (NewRatio + 1)");
    TN_PREFER(f, MaxNewSize, regions * f->G1MaxNewSizePercent / 100 * region,
              "G1MaxNewSizePercent of MaxHeapSize");
    if (sized) raise_max_young_to_initial(f);
    TN_ROUND(f, MaxNewSize, tn_max(tn_align_down(f->MaxNewSize, region), region));
}

/* CMS keeps young pauses short by giving each worker only so much to copy. */
static void cap_cms_young(struct sizer *s) {
    struct tn_flags *f = s->f;
    if (TN_FLAG_GIVEN(f, MaxNewSize) || TN_FLAG_GIVEN(f, NewRatio)) return;
    size_t heap = tn_align_down(f->MaxHeapSize, HEAP_ALIGNMENT);
    size_t by_workers = f->CMSYoungGenPerWorker * tn_max(f->ParallelGCThreads, 1) * 13 / 10;
    size_t by_ratio = heap / (f->NewRatio + 1);
    size_t young = tn_align_up(tn_min(by_ratio, tn_align_down(by_workers, 8)), 4 * TN_KB);
    TN_DERIVE(f, MaxNewSize, young,
              by_ratio < by_workers ? "MaxHeapSize / (NewRatio + 1)"
                                    : "1.3 times CMSYoungGenPerWorker for each worker");
    if (TN_FLAG_GIVEN(f, NewSize)) {
        TN_ADJUST(f, MaxNewSize, tn_max(young, f->NewSize), "at least NewSize");
        young = f->NewSize;
    }
    if (heap <= young || s->least_heap <= young) return;
    TN_PREFER(f, NewSize, young, "MaxNewSize fits the initial heap");
    TN_PREFER(f, OldSize, tn_min(f->NewRatio * young, heap - young), "NewRatio times NewSize");
}

static size_t least_young(const struct sizer *s) { return 3 * s->space_alignment; }

static size_t whole_spaces(const struct sizer *s, size_t bytes) {
    return tn_max(tn_align_down(bytes, s->space_alignment), s->space_alignment);
}

static void align_young(struct sizer *s) {
    struct tn_flags *f = s->f;
    size_t young = tn_max(whole_spaces(s, f->NewSize), least_young(s));
    if (TN_FLAG_UNSET(f, NewSize))
        f->NewSize = young; /* still only a lower bound */
    else
        TN_ROUND(f, NewSize, young);
    if (TN_FLAG_UNSET(f, MaxNewSize)) return;
    if (f->MaxNewSize >= f->MaxHeapSize) {
        TN_DERIVE(f, MaxNewSize, f->MaxHeapSize - s->space_alignment,
                  "leaves room for the old generation");
        TN_ADJUST(f, NewSize, tn_min(f->NewSize, f->MaxNewSize), "at most MaxNewSize");
        if (TN_FLAG_GIVEN(f, MaxNewSize))
            tn_flags_warn(f, "the young generation is cut to %s: it must be smaller than the heap",
                          tn_size_text(f->MaxNewSize).text);
    }
    TN_ROUND(f, MaxNewSize, whole_spaces(s, f->MaxNewSize));
    raise_max_young_to_initial(f);
}

/* If the two generations ask for more than the heap, a given heap size wins. */
static void reconcile_generations(struct sizer *s) {
    struct tn_flags *f = s->f;
    if (f->OldSize % s->space_alignment) s->old_binds = false;
    TN_ROUND(f, OldSize, tn_align_down(f->OldSize, s->space_alignment));
    size_t both = f->NewSize + f->OldSize;
    if (both <= f->MaxHeapSize) return;
    if (!TN_FLAG_GIVEN(f, MaxHeapSize)) {
        TN_DERIVE(f, MaxHeapSize, tn_align_up(both, s->heap_alignment),
                  "room for both generations");
        choose_compression(f);
        return;
    }
    s->young_binds = s->old_binds = false;
    size_t young = (size_t)((double)f->NewSize * ((double)f->MaxHeapSize / (double)both));
    TN_DERIVE(f, NewSize, tn_max(whole_spaces(s, young), least_young(s)),
              "scaled to fit MaxHeapSize");
    TN_DERIVE(f, OldSize, f->MaxHeapSize - f->NewSize, "scaled to fit MaxHeapSize");
}

static size_t young_share(const struct sizer *s, size_t heap) {
    return whole_spaces(s, heap / (s->f->NewRatio + 1));
}

/* Returns the young generation's share of the least heap. */
static size_t size_young(struct sizer *s) {
    struct tn_flags *f = s->f;
    if (TN_FLAG_UNSET(f, MaxNewSize)) {
        TN_DERIVE(f, MaxNewSize, young_share(s, f->MaxHeapSize), "MaxHeapSize / (NewRatio + 1)");
        TN_ADJUST(f, MaxNewSize, tn_max(f->MaxNewSize, f->NewSize), "at least NewSize");
    }
    const char *why = "leaves room for the old generation";
    TN_ADJUST(f, MaxNewSize, tn_min(f->MaxNewSize, f->MaxHeapSize - s->space_alignment), why);
    if (s->least_heap == f->MaxHeapSize) {
        TN_ADJUST(f, NewSize, f->MaxNewSize, "MaxNewSize, since the heap has a fixed size");
        return f->NewSize;
    }
    size_t least = f->NewSize;
    if (TN_FLAG_UNSET(f, NewSize)) least = tn_max(least, young_share(s, s->least_heap));
    if (!s->young_binds)
        TN_ADJUST(f, NewSize, tn_max(f->NewSize, young_share(s, f->InitialHeapSize)),
                  "InitialHeapSize / (NewRatio + 1)");

    TN_ADJUST(f, NewSize, tn_min(f->NewSize, f->InitialHeapSize - s->space_alignment), why);
    TN_ADJUST(f, NewSize, tn_min(f->NewSize, f->MaxNewSize), "at most MaxNewSize");
    return tn_min(tn_min(least, s->least_heap - s->space_alignment), f->NewSize);
}

/* The old generation */

static void size_old(struct sizer *s, size_t least_young_size) {
    struct tn_flags *f = s->f;
    size_t most = f->MaxHeapSize - f->MaxNewSize;
    size_t least = s->least_heap - least_young_size;
    if (!s->old_binds) {
        TN_DERIVE(f, OldSize, f->InitialHeapSize - f->NewSize, "InitialHeapSize less NewSize");
    } else {
        least = tn_min(least, f->OldSize);
        if (f->NewSize + f->OldSize > f->InitialHeapSize) {
            if (f->NewSize + least > f->InitialHeapSize &&
                least + least_young(s) <= f->InitialHeapSize)
                TN_DERIVE(f, NewSize, f->InitialHeapSize - least, "InitialHeapSize less OldSize");
            else
                TN_DERIVE(f, OldSize, f->InitialHeapSize - f->NewSize,
                          "InitialHeapSize less NewSize");
        }
    }
    TN_ADJUST(f, OldSize, tn_min(tn_max(f->OldSize, tn_max(least, s->space_alignment)), most),
              "within MaxHeapSize less MaxNewSize");
}

bool tn_flags_size_heap(struct tn_flags *f, size_t machine_bytes, tn_error *error) {
    struct sizer s = {
        .f = f, .young_binds = TN_FLAG_GIVEN(f, NewSize), .old_binds = TN_FLAG_GIVEN(f, OldSize)};
    if (tn_flags_need_memory_size(f))
        TN_ADJUST(f, MaxRAM,
                  has_uncapped_share(f) ? machine_bytes : tn_min(f->MaxRAM, machine_bytes),
                  "the machine's memory, or its cgroup's limit");
    choose_compression(f);
    convert_fractions(f);
    if (!TN_FLAG_GIVEN(f, MaxHeapSize)) choose_max_heap(f, f->MaxRAM);
    choose_initial_heap(&s, f->MaxRAM);
    if (f->collector == TN_CMS) cap_cms_young(&s);
    choose_alignments(&s);
    if (!align_heap(&s, error) || !choose_floor(f, error)) return false;
    if (f->collector == TN_G1) {
        size_g1_young(f);
        return f->MaxHeapSize >= FEWEST_REGIONS * f->G1HeapRegionSize ||
               TN_REFUSE(error,
                         "G1 needs at least two regions: the maximum heap (%s) is only one of "
                         "G1HeapRegionSize",
                         tn_size_text(f->MaxHeapSize).text);
    }
    if (f->FollowLiveData) start_young_small(&s);
    align_young(&s);
    reconcile_generations(&s);
    size_old(&s, size_young(&s));
    return true;
}
