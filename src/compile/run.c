/* Calls compiled loops. */
#include <string.h>

#include "compile/code.h"
#include "platform/platform.h"

/* A column that is done twice must not be counted twice, nor read what was stored for it. */
static bool may_redo(const fc_loop_facts *facts, char *const *at) {
    for (uint32_t stored = facts->stored; stored; stored &= stored - 1) {
        for (uint32_t loaded = facts->loaded; loaded; loaded &= loaded - 1) {
            if (at[__builtin_ctz(stored)] == at[__builtin_ctz(loaded)]) return false;
        }
    }
    return !facts->sums && !facts->streaming;
}

static void warn_of_invalid_casts(const fc_loop_frame *frame, size_t bytes) {
    static const char none[FC_WIDEST_VECTOR];
    if (memcmp(frame->invalid_casts, none, bytes) != 0) fc_warn(FC_WARNING_INVALID_CAST);
}

#ifdef _WIN64
/* A loop leaves the stack pointer alone, so Windows unwinds it as a leaf, with no table. That would
 * lose the registers that the loop keeps in its frame, so this function's table restores them. */
__attribute__((noinline)) static void enter(fc_loop_code *code, fc_loop_frame *frame) {
    __asm__ volatile("" ::: "rbx", "r12", "r13", "r14", "r15");
    code(frame);
}
#else
static void enter(fc_loop_code *code, fc_loop_frame *frame) { code(frame); }
#endif

static void call(const fc_compiled_loop *loop, ptrdiff_t rows, ptrdiff_t columns, char *const *at,
                 const ptrdiff_t *row_strides) {
    const fc_loop_facts *facts = &loop->facts;
    fc_loop_frame frame;
    frame.rows = rows;
    frame.columns = columns;
    frame.may_redo =
        (columns & (facts->lanes - 1)) && columns > facts->lanes && may_redo(facts, at);
    for (int i = 0; i < facts->place_count; i++) {
        frame.at[i] = at[i];
        frame.row_strides[i] = row_strides[i];
    }
    enter(loop->code, &frame);
    if (facts->casts_floats) warn_of_invalid_casts(&frame, facts->vector_bytes);
}

static void advance(char **to, char *const *at, const fc_loop_facts *facts, ptrdiff_t row,
                    const ptrdiff_t *row_strides, ptrdiff_t column) {
    for (int i = 0; i < facts->place_count; i++) {
        to[i] = at[i] + row * row_strides[i] + column * facts->column_bytes[i];
    }
}

/* Streaming stores must be aligned. What comes before is less than a vector, so it is stored
 * singly.
 */
__attribute__((noinline)) static void stream(const fc_compiled_loop *loop, ptrdiff_t rows,
                                             ptrdiff_t columns, char *const *at,
                                             const ptrdiff_t *row_strides) {
    const fc_loop_facts *facts = &loop->facts;
    char *start[FC_LOOP_PLACES] = {0};
    for (ptrdiff_t row = 0; row < rows; row++) {
        advance(start, at, facts, row, row_strides, 0);
        ptrdiff_t gap = (ptrdiff_t)(-(uintptr_t)start[0] & (facts->vector_bytes - 1U));
        ptrdiff_t head = gap / facts->column_bytes[0];
        if (head > columns) head = columns;
        if (head) call(loop, 1, head, start, row_strides);
        advance(start, at, facts, row, row_strides, head);
        if (head < columns) call(loop, 1, columns - head, start, row_strides);
    }
}

void fc_loop_run(const fc_compiled_loop *loop, ptrdiff_t rows, ptrdiff_t columns, char *const *at,
                 const ptrdiff_t *row_strides) {
    if (loop->facts.streaming) {
        stream(loop, rows, columns, at, row_strides);
    } else {
        call(loop, rows, columns, at, row_strides);
    }
}

fc_partials fc_loop_partials(const fc_compiled_loop *loop) {
    return (fc_partials){loop->facts.vector_bytes, loop->facts.partial_count};
}
