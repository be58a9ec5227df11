/* Included by order_statistics.c once for each `type`, with NAMED(name) giving its names. */

static void NAMED(insertion_sort)(type *a, ptrdiff_t count) {
    for (ptrdiff_t i = 1; i < count; i++) {
        type x = a[i];
        ptrdiff_t j = i;
        for (; j > 0 && x < a[j - 1]; j--) a[j] = a[j - 1];
        a[j] = x;
    }
}

/* Moves the elements below `pivot`, or not above it, to the front, and counts them. The loop has no
 * branch that depends on the values, and no NaN is ever moved forward. */
static inline ptrdiff_t NAMED(partition)(type *a, ptrdiff_t count, type pivot, bool or_equal) {
    ptrdiff_t front = 0;
    for (ptrdiff_t i = 0; i < count; i++) {
        type x = a[i];
        a[i] = a[front];
        a[front] = x;
        front += or_equal ? x <= pivot : x < pivot;
    }
    return front;
}

static void NAMED(sort_places)(type *a, ptrdiff_t count, ptrdiff_t first, ptrdiff_t last);

/* A large sample tells where `place` will be. A pivot just beyond it, towards the middle, cuts off
 * nearly all that lies on that side. */
__attribute__((noinline)) static type NAMED(pivot_near)(const type *a, ptrdiff_t count,
                                                        ptrdiff_t place, size_t *seed) {
    enum { SAMPLES = 256, MARGIN = 12 };
    type sample[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) sample[i] = a[random_place(count, seed)];
    ptrdiff_t rank = (ptrdiff_t)((double)place / (double)count * SAMPLES);
    rank += rank < SAMPLES / 2 ? MARGIN : -MARGIN;
    NAMED(sort_places)(sample, SAMPLES, rank, rank);
    return sample[rank];
}

/* The median of three elements from all over, so that no common order is a bad case. */
static type NAMED(pivot)(const type *a, ptrdiff_t count, size_t *seed) {
    type sample[3];
    for (int i = 0; i < 3; i++) sample[i] = a[random_place(count, seed)];
    type low = sample[0] < sample[1] ? sample[0] : sample[1];
    type high = sample[0] < sample[1] ? sample[1] : sample[0];
    type middle = sample[2] < high ? sample[2] : high;
    return low < middle ? middle : low;
}

/* Gives the places `first` to `last` what a sort would, with no greater element before them and no
 * smaller one after. There is no NaN. */
static void NAMED(sort_places)(type *a, ptrdiff_t count, ptrdiff_t first, ptrdiff_t last) {
    size_t seed = (uintptr_t)a;
    while (last >= 0 && first < count) {
        if (count <= SHORT_RUN) {
            NAMED(insertion_sort)(a, count);
            return;
        }
        type pivot = count >= LONG_RUN && last - first <= 1
                         ? NAMED(pivot_near)(a, count, last, &seed)
                         : NAMED(pivot)(a, count, &seed);
        ptrdiff_t below = NAMED(partition)(a, count, pivot, false), upper = below;
        if (!below) upper = NAMED(partition)(a, count, pivot, true);
        /* The smaller side is the call, so the stack stays shallow. */
        if (below > count - upper) {
            NAMED(sort_places)(a + upper, count - upper, first - upper, last - upper);
            count = below;
        } else {
            NAMED(sort_places)(a, below, first, last);
            a += upper;
            count -= upper;
            first -= upper;
            last -= upper;
        }
    }
}

/* Moves every NaN to the end, and counts the other elements. */
static ptrdiff_t NAMED(set_nan_aside)(type *a, ptrdiff_t count) {
    bool has_nan = false;
    for (ptrdiff_t i = 0; i < count; i++) has_nan |= isnan(a[i]) != 0;
    return has_nan ? NAMED(partition)(a, count, INFINITY, true) : count;
}

/* Quantile k goes to `results[k * step]`. */
static void NAMED(quantiles)(const fc_strided *self, type *a, const double *fractions,
                             double *results, ptrdiff_t step) {
    ptrdiff_t count = NAMED(set_nan_aside)(a, self->axes[0].length);
    if (!count && self->as.sweep.skips_nan) fc_warn(FC_WARNING_ALL_NAN);
    if (count < self->axes[0].length && !self->as.sweep.skips_nan) count = 0;
    bool sorted = self->as.sweep.count > MOST_SELECTIONS;
    if (sorted) NAMED(sort_places)(a, count, 0, count - 1);
    for (ptrdiff_t k = 0, settled = 0; k < self->as.sweep.count; k++) {
        results[k * step] = NAN;
        if (!count) continue;
        double place = fractions[k] * (double)(count - 1);
        ptrdiff_t low = (ptrdiff_t)place, high = low + 1 < count ? low + 1 : low;
        if (low < settled) settled = 0;
        if (!sorted) NAMED(sort_places)(a + settled, count - settled, low - settled, high - settled);
        settled = low;
        results[k * step] = between(a[low], a[high], place - (double)low, self->as.sweep.is_median);
    }
}

#undef type
#undef NAMED
