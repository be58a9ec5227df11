/* Takes a pass through its pieces, in one of two ways.
 *
 * In turns: the calling thread writes piece 1 and reads piece 3, while another has the pool compute
 * piece 2. Apart, if the stores allow it: each thread reads, computes and writes small pieces. */
#include "stores/runner.h"

#include <stdatomic.h>
#include <string.h>

#include "core/dtype.h"
#include "stores/cache.h"
#include "stores/pieces.h"

enum {
    /* A smaller piece is over before a thread has started. */
    ELEMENTS_WORTH_A_THREAD = 1 << 14,
    /* Between rounds the calling thread merges their states, in order. */
    PIECES_PER_THREAD_AND_ROUND = 32
};

/* A piece in flight. */
typedef struct slot {
    fc_piece_work work;
    ptrdiff_t written;
    fc_status status;
    fc_error error;
} slot;

typedef struct pass_run {
    fc_runner *runner;
    const fc_store_pass *pass;
    fc_arena arena;
    slot *slots;
    int slot_count;
    fc_partial *partials; /* for each task, for each piece that may be waiting */
    ptrdiff_t most_waiting;
    fc_carried *carried;
    fc_array *wanted; /* the numbers of the pieces to visit, or NULL for all */
    ptrdiff_t passed; /* how many of those are behind */
    fc_chunk_cache cache;
    /* The pieces that are left, of the pass or of the round. */
    _Atomic ptrdiff_t next;
    ptrdiff_t end;
    atomic_bool has_failed;
    _Atomic ptrdiff_t unreported; /* the elements of the pieces that have been finished since */
    /* Of the calling thread, and for it. */
    uint64_t float_mode;
    atomic_uint warnings;
} pass_run;

static void *zeroed(pass_run *run, size_t count, size_t size) {
    void *memory = fc_arena_take(&run->arena, count * size);
    return memory ? memset(memory, 0, count * size) : NULL;
}

static ptrdiff_t elements_of(const pass_run *run, const fc_piece *piece) {
    return fc_shape_size((fc_shape){run->pass->shape.rank, piece->lengths});
}

static bool writes_part(const fc_store_pass *pass, size_t task) {
    return pass->outputs[task].store && !fc_gives_partials(pass, pass->tasks[task]);
}

/* ---- The steps of one piece ---- */

static void point_at(const pass_run *run, fc_piece_work *work, ptrdiff_t number) {
    fc_piece_at(run->pass, number, &work->piece);
    work->partials = run->partials + (size_t)(number % run->most_waiting) * run->pass->task_count;
}

static fc_status load(pass_run *run, slot *s, ptrdiff_t number, fc_error *error) {
    const fc_store_pass *pass = run->pass;
    const fc_context *context = &run->runner->unwatched;
    point_at(run, &s->work, number);
    fc_status status = FC_OK;
    for (size_t i = 0; i < pass->read_count && !status; i++) {
        fc_part *part = &s->work.inputs[i];
        part->store = pass->reads[i].store;
        fc_region_of(pass, &pass->reads[i], &s->work.piece, &part->region);
        status = pass->reads[i].is_cached
                     ? fc_cache_read(&run->cache, &pass->reads[i], number, part, error)
                     : fc_part_open(part, context, false, error);
    }
    fc_cache_forget(&run->cache, number);
    for (size_t i = 0; i < pass->task_count && !status; i++) {
        if (!writes_part(pass, i)) continue;
        fc_part *part = &s->work.outputs[i];
        part->store = pass->outputs[i].store;
        fc_region_of(pass, &pass->outputs[i], &s->work.piece, &part->region);
        status = fc_part_open(part, context, true, error);
    }
    return status;
}

static void count_written(const pass_run *run, slot *s, size_t task) {
    s->written +=
        fc_elements_in_piece(run->pass, &s->work.piece, run->pass->tasks[task]->destination);
}

static void compute(const pass_run *run, slot *s, const fc_context *context) {
    const fc_store_pass *pass = run->pass;
    s->status = fc_compute_piece(&s->work, context, &s->error);
    for (size_t i = 0; i < pass->task_count && !s->status; i++)
        if (pass->tasks[i]->kind < FC_TASK_SELECT && !pass->outputs[i].store &&
            !fc_gives_partials(pass, pass->tasks[i]))
            count_written(run, s, i);
}

/* Ends every loan, and writes the outputs unless `status` is a failure, which it then returns. */
static fc_status unload(const pass_run *run, slot *s, fc_status status, fc_error *error) {
    const fc_store_pass *pass = run->pass;
    for (size_t i = 0; i < pass->read_count; i++) {
        fc_part *part = &s->work.inputs[i];
        fc_status closed =
            part->is_lent ? fc_part_close(part, false, status ? NULL : error) : FC_OK;
        if (!status) status = closed;
    }
    for (size_t i = 0; i < pass->task_count; i++) {
        fc_part *part = &s->work.outputs[i];
        if (!writes_part(pass, i) || !part->store) continue;
        fc_status closed = fc_part_close(part, !status, status ? NULL : error);
        if (!status) status = closed;
        if (!status) count_written(run, s, i);
    }
    return status;
}

static fc_status take_partials(pass_run *run, const fc_piece_work *work, ptrdiff_t *written) {
    fc_status status = FC_OK;
    for (size_t i = 0; i < run->pass->task_count && !status; i++) {
        if (!work->partials[i].value) continue;
        status = fc_take_partial(work, i, &run->runner->unwatched, written, run->runner->error);
        fc_partial_release(&work->partials[i]);
    }
    return status;
}

static fc_status failure_of(const pass_run *run, const slot *s) {
    if (s->status) *run->runner->error = s->error;
    return s->status;
}

/* ---- In turns ---- */

static fc_status finish(pass_run *run, slot *s) {
    fc_status status = unload(run, s, failure_of(run, s), run->runner->error);
    if (!status) status = take_partials(run, &s->work, &s->written);
    return status ? status
                  : fc_runner_advance(run->runner, elements_of(run, &s->work.piece),
                                      run->runner->error);
}

/* Moves on to the next piece that is wanted. False if there is none. */
static bool advance(pass_run *run) {
    if (!run->wanted) return run->next < run->end;
    const int64_t *numbers = fc_array_data(run->wanted);
    ptrdiff_t count = fc_shape_size(fc_array_shape(run->wanted));
    while (run->passed < count && numbers[run->passed] < run->next) run->passed++;
    if (run->passed < count) run->next = (ptrdiff_t)numbers[run->passed];
    return run->passed < count;
}

typedef struct turn {
    pass_run *run;
    slot *computed, *other;
    bool must_finish; /* the other slot has the piece before */
    bool has_loaded;  /* and now it has the piece after */
    fc_status finished, loaded;
} turn;

static void take_turn(void *job, int worker) {
    turn *t = job;
    pass_run *run = t->run;
    if (worker) {
        fc_platform_set_float_mode(run->float_mode);
        compute(run, t->computed, &run->runner->unwatched);
        run->warnings |= fc_take_warnings();
        return;
    }
    t->finished = t->must_finish ? finish(run, t->other) : FC_OK;
    t->has_loaded = !t->finished && advance(run);
    if (t->has_loaded) t->loaded = load(run, t->other, run->next++, run->runner->error);
}

static bool overlaps(const pass_run *run) {
    const fc_context *context = run->runner->callers;
    fc_piece piece;
    fc_piece_of(run->pass, run->pass->cuts.lengths, &piece);
    return run->end > 1 && !context->executor && fc_context_threads(context) > 1 &&
           elements_of(run, &piece) >= ELEMENTS_WORTH_A_THREAD && !fc_is_serial(run->pass);
}

static fc_status run_one_by_one(pass_run *run) {
    fc_status status = FC_OK;
    while (!status && advance(run)) {
        status = load(run, run->slots, run->next++, run->runner->error);
        if (status) break;
        compute(run, run->slots, &run->runner->watched);
        status = finish(run, run->slots);
    }
    return status;
}

static fc_status run_in_turns(pass_run *run) {
    if (!advance(run)) return FC_OK;
    turn t = {run, &run->slots[0], &run->slots[1], .must_finish = false};
    fc_status status = load(run, t.computed, run->next++, run->runner->error);
    while (!status) {
        if (!fc_platform_run_beside(take_turn, &t)) {
            take_turn(&t, 1);
            take_turn(&t, 0);
        }
        if (t.finished) return t.finished;
        if (t.loaded) {
            /* What was read before the failure is still written. */
            fc_error cause = *run->runner->error;
            finish(run, t.computed);
            *run->runner->error = cause;
            return t.loaded;
        }
        if (!t.has_loaded || t.computed->status) return finish(run, t.computed);
        t = (turn){run, t.other, t.computed, .must_finish = true};
    }
    return status;
}

/* ---- Apart ---- */

/* One worker is usually waiting for a store, so an extra one keeps the cores busy. */
static int workers_apart(const fc_context *context) {
    int threads = fc_context_threads(context);
    return threads + (threads > 1 && !context->executor);
}

static fc_status report(pass_run *run, fc_error *error) {
    ptrdiff_t elements = atomic_exchange(&run->unreported, 0);
    return elements ? fc_runner_advance(run->runner, elements, error) : FC_OK;
}

static void work_apart(void *job, int worker) {
    pass_run *run = job;
    slot *s = &run->slots[worker];
    uint64_t own_mode = fc_platform_float_mode();
    fc_platform_set_float_mode(run->float_mode);
    for (ptrdiff_t number; !run->has_failed && (number = run->next++) < run->end;) {
        s->status = load(run, s, number, &s->error);
        if (!s->status) compute(run, s, &run->runner->single);
        s->status = unload(run, s, s->status, &s->error);
        if (!s->status) run->unreported += elements_of(run, &s->work.piece);
        if (!s->status && worker == 0) s->status = report(run, &s->error);
        if (s->status) run->has_failed = true;
    }
    fc_platform_set_float_mode(own_mode);
    run->warnings |= fc_take_warnings();
}

static fc_status run_apart(pass_run *run) {
    const fc_context *context = run->runner->callers;
    fc_executor *execute = context->executor ? context->executor : fc_platform_execute;
    ptrdiff_t count = run->pass->cuts.count;
    fc_status status = FC_OK;
    for (ptrdiff_t first = 0; first < count && !status; first = run->end) {
        run->next = first;
        run->end = fc_lesser(first + run->most_waiting, count);
        execute(context->executor_data, run->slot_count, work_apart, run);
        for (int i = 0; i < run->slot_count && !status; i++)
            status = failure_of(run, &run->slots[i]);
        fc_piece_work work = run->slots->work;
        for (ptrdiff_t number = first; number < run->end && !status; number++) {
            point_at(run, &work, number);
            status = take_partials(run, &work, &run->slots->written);
        }
        if (!status) status = report(run, run->runner->error);
    }
    return status;
}

/* As many pieces as keep their partials within a share of the budget. */
static ptrdiff_t round_length(const pass_run *run) {
    const fc_store_pass *pass = run->pass;
    double bytes = 1;
    for (size_t i = 0; i < pass->task_count; i++) {
        const fc_task *task = pass->tasks[i];
        if (task->kind == FC_TASK_UPDATE)
            bytes += (double)task->tree->elements * (double)fc_item_size(task->tree->dtype);
        if (fc_gives_partials(pass, task)) bytes += fc_state_bytes(task, pass->cuts.lengths) / 3;
    }
    ptrdiff_t fitting = (ptrdiff_t)((double)run->runner->budget.holds / 2 / bytes);
    return fc_larger(fc_lesser(fitting, (ptrdiff_t)run->slot_count * PIECES_PER_THREAD_AND_ROUND),
                     run->slot_count);
}

/* ---- The pass ---- */

static bool allocate(pass_run *run) {
    const fc_store_pass *pass = run->pass;
    run->slots = zeroed(run, (size_t)run->slot_count, sizeof(slot));
    run->partials = zeroed(run, (size_t)run->most_waiting * pass->task_count, sizeof(fc_partial));
    run->carried = zeroed(run, pass->task_count, sizeof(fc_carried));
    if (!run->slots || !run->partials || !run->carried) return false;
    for (size_t i = 0; i < pass->task_count; i++) {
        ptrdiff_t count = fc_partial_count(pass, pass->tasks[i]);
        run->carried[i] = (fc_carried){zeroed(run, (size_t)count, sizeof(fc_partial)), count, 0};
        if (!run->carried[i].partials) return false;
    }
    for (int i = 0; i < run->slot_count; i++) {
        fc_part *parts = zeroed(run, pass->read_count + pass->task_count, sizeof(fc_part));
        if (!parts) return false;
        run->slots[i].work = (fc_piece_work){
            pass, .inputs = parts, .outputs = parts + pass->read_count, .carried = run->carried};
    }
    return true;
}

static void clean_up(pass_run *run) {
    const fc_store_pass *pass = run->pass;
    for (slot *s = run->slots; s < run->slots + run->slot_count; s++) {
        unload(run, s, FC_ERROR_CANCELLED, NULL);
        for (size_t i = 0; i < pass->read_count + pass->task_count; i++)
            fc_buffer_free(&s->work.inputs[i].buffer, &run->runner->unwatched);
        if (pass->tasks[0]->level == FC_LAST_LEVEL) run->runner->written += s->written;
    }
    for (size_t i = 0; i < (size_t)run->most_waiting * pass->task_count; i++)
        fc_partial_release(&run->partials[i]);
    for (size_t i = 0; i < pass->task_count; i++)
        for (ptrdiff_t k = 0; k < run->carried[i].count; k++)
            fc_partial_release(&run->carried[i].partials[k]);
    fc_cache_free(&run->cache);
    fc_array_release(run->wanted);
    fc_warn(run->warnings);
}

fc_status fc_run_store_pass(fc_runner *runner, const fc_store_pass *pass) {
    pass_run run = {runner,
                    pass,
                    fc_arena_over(NULL, 0, &runner->unwatched.allocator),
                    .slot_count = 2,
                    .most_waiting = 2,
                    .cache = {pass, &runner->unwatched, .budget = &runner->budget},
                    .end = pass->cuts.count,
                    .float_mode = fc_platform_float_mode()};
    bool is_apart = pass->cuts.at_once && pass->cuts.count > 1;
    if (is_apart) {
        run.slot_count = (int)fc_lesser(fc_lesser(pass->cuts.at_once, pass->cuts.count),
                                        workers_apart(runner->callers));
        run.most_waiting = round_length(&run);
    }
    uint64_t at_end = runner->done + (uint64_t)fc_shape_size(pass->shape);
    bool has_memory = allocate(&run);
    fc_status status = has_memory ? FC_OK : fc_out_of_memory(runner->error);
    if (has_memory) {
        if (pass->tasks[0]->kind == FC_TASK_GATHER)
            status = fc_gathered_pieces(pass, &runner->watched, &run.wanted, runner->error);
        if (!status)
            status = is_apart         ? run_apart(&run)
                     : overlaps(&run) ? run_in_turns(&run)
                                      : run_one_by_one(&run);
        clean_up(&run);
    }
    fc_arena_free(&run.arena);
    if (!status && runner->done < at_end) /* a gather has skipped pieces */
        status = fc_runner_advance(runner, (ptrdiff_t)(at_end - runner->done), runner->error);
    return status;
}
