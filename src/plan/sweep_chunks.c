/* How threads share a sweep. A scan is cut into boxes of whole lines. A scatter of many values into
 * few places is cut like a reduction: each chunk has a result of its own, and they are merged in
 * order. Those chunks follow from shapes and layout alone, and so do the bits of a float sum. */
#include "core/context.h"
#include "plan/draft.h"

enum {
    ELEMENTS_PER_BIN = 8, /* in a chunk, so that starting and merging it cost little */
    SMALLEST_CHUNK = 1 << 15,
    LARGEST_CHUNK = 1 << 20,
    EVEN_CHUNKS = 32,
    /* Bytes. */
    ALL_CHUNKS = 1 << 21, /* that are under way */
    CACHED_LANES = 1 << 14,
    NARROWEST_STRIP = 1024
};

static ptrdiff_t smaller(ptrdiff_t a, ptrdiff_t b) { return a < b ? a : b; }
static ptrdiff_t larger(ptrdiff_t a, ptrdiff_t b) { return a > b ? a : b; }

/* ---- Scatters ---- */

int fc_scatter_lanes(const fc_planner *planner, const fc_hold *hold, ptrdiff_t elements) {
    const fc_expr *node = hold->node;
    bool is_scratch = node->elements <= FC_SMALL_RESULT;
    if (!FC_ROOMY || FC_CONFIG_THREADS == 1 || !fc_can_scatter_in_chunks(node->as.sweep.function) ||
        elements / 2 < larger(SMALLEST_CHUNK, ELEMENTS_PER_BIN * node->elements) ||
        hold->bytes > ALL_CHUNKS / 2 ||
        (!is_scratch && planner->plan->context->memory_cap < (size_t)2 * ALL_CHUNKS))
        return 0;
    /* Equal indices often come in runs, and then each addition would wait for the last. */
    return hold->bytes <= CACHED_LANES / FC_RUNNING_LANES ? FC_RUNNING_LANES : 1;
}

static bool cut_scatter(fc_draft *draft, fc_strided *kernel) {
    /* Along one axis, the lane of an element does not depend on the blocks. */
    if (draft->nest.rank > 1) kernel->as.sweep.lanes = 1;
    draft->ordered = true;
    ptrdiff_t bins = kernel->as.sweep.bytes / (ptrdiff_t)fc_item_size(kernel->dtype);
    ptrdiff_t elements = smaller((draft->elements - 1) / EVEN_CHUNKS + 1, LARGEST_CHUNK);
    elements = larger(elements, larger(SMALLEST_CHUNK, ELEMENTS_PER_BIN * bins));
    return fc_cut_chunks_of(draft, (draft->elements - 1) / (draft->elements / elements) + 1);
}

/* ---- Scans ---- */

/* From the outermost axis inwards. Strips of columns cost more than rows, so there are fewer. */
static bool cut_scan(fc_draft *draft, const fc_strided *kernel, int scanned) {
    enum { CHUNKS_PER_THREAD = 16 };
    fc_nest *nest = &draft->nest;
    /* An integer's running value is ready in one cycle. For others, several lines go at once. */
    bool is_quick = scanned == 0 && kernel->as.sweep.loops && kernel->dtype < FC_FLOAT16;
    ptrdiff_t lines = scanned || kernel->as.sweep.loops ? FC_RUNNING_LANES : FC_GATHERED_LINES;
    if (!is_quick && nest->rank > 1) {
        draft->tiled |= fc_axis_bit(1);
        draft->tile_height = lines;
    }
    ptrdiff_t threads = smaller(fc_context_threads(draft->planner->plan->context),
                                draft->elements / (SMALLEST_CHUNK / 4));
    if (FC_CONFIG_THREADS == 1 || threads < 2 || draft->serial) return true;
    if (!(nest->chunk = FC_PLANNER_NEW(draft->planner, ptrdiff_t, nest->rank))) return false;
    ptrdiff_t chunks = 1, inside = draft->elements;
    for (int axis = nest->rank - 1; axis >= 0; axis--) {
        ptrdiff_t length = nest->axes[axis].length;
        ptrdiff_t wanted = (threads * (axis > scanned ? CHUNKS_PER_THREAD : 1) - 1) / chunks + 1;
        inside /= length;
        ptrdiff_t least = NARROWEST_STRIP / (ptrdiff_t)fc_item_size(kernel->dtype) / inside;
        if (axis == 1 && scanned == 0)
            least = larger(least, smaller(draft->tile_height, (length - 1) / threads + 1));
        ptrdiff_t each = larger((length - 1) / wanted + 1, least);
        nest->chunk[axis] = axis == scanned || 3 * each > 2 * length + 2 ? length : each;
        chunks *= (length - 1) / nest->chunk[axis] + 1;
    }
    if (chunks == 1) nest->chunk = NULL;
    return true;
}

/* ---- Either ---- */

static fc_axes scanned_axes(const fc_draft *draft) {
    bool scans = draft->sweep->as.strided->run == fc_scan_kernel;
    return scans ? draft->sweep->operands[FC_SWEEP_POSITION - 1]->place.axes : 0;
}

bool fc_cut_sweep(fc_draft *draft) {
    fc_strided *kernel = (fc_strided *)draft->sweep->as.strided;
    if (kernel->as.sweep.lanes) return cut_scatter(draft, kernel);
    return !scanned_axes(draft) || cut_scan(draft, kernel, fc_lowest_axis(scanned_axes(draft)));
}

bool fc_hold_sweep_chunks(fc_draft *draft, fc_engine_pass *pass) {
    size_t lanes = (size_t)draft->sweep->as.strided->as.sweep.lanes;
    if (!lanes && !scanned_axes(draft)) return true;
    pass->chunks_at_once = pass->chunks = fc_chunk_count(pass->nest);
    pass->states_bytes = fc_round_up(pass->hold->bytes * lanes, FC_SLOT_ALIGNMENT);
    if (lanes) {
        ptrdiff_t most =
            smaller(ALL_CHUNKS / (ptrdiff_t)pass->states_bytes, 2 * (ptrdiff_t)EVEN_CHUNKS);
        pass->chunks_at_once = smaller(pass->chunks, most);
    }
    pass->most_workers = (int)smaller(pass->most_workers, pass->chunks_at_once);
    return fc_hold_bytes(draft->planner, (size_t)pass->chunks_at_once, pass->states_bytes,
                         &pass->states_offset);
}
