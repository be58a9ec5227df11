/* Puts the loops around copies of a body:
 *
 *   broadcast the constants
 *   for each row:
 *       broadcast the row's single values
 *       while there are columns for it: a turn of several vectors, interleaved
 *       while there are columns for it: a turn of one vector
 *       if columns are left: step back and take one more such turn, or else a turn for each column
 *       store what was folded along the row
 *
 * A float sum takes each run of a row as a row of its own. */
#include "compile/lower.h"
#include "kernels/reducers.h"

enum {
    MOST_INTERLEAVED = 4,   /* copies, which hide each other's latency */
    LONGEST_UNROLLED = 160, /* operations */
    LONG_CHAIN = 12,
    SPARE_REGISTERS = 2, /* for the vectors that are read from memory */
    FEWEST_REGISTERS = 5 /* for any one operation */
};

typedef struct assembler {
    fc_builder *builder;
    const fc_instruction *fold; /* along rows, or NULL */
    bool in_runs;
    uint32_t tables; /* a set of places */
    int cursor_count, interleaved;
    fc_vector folded, invalid_casts; /* carried from turn to turn, or 0 */
} assembler;

#define FRAME(member) ((int32_t)offsetof(fc_loop_frame, member))

static int32_t word_of(int32_t array, int index) { return array + index * (int32_t)sizeof(char *); }

static void control(const assembler *a, fc_control control, int r, int32_t n) {
    a->builder->target->control(a->builder, control, r, n);
}

/* Returns what `land` needs to point it at the code that comes next then. */
static int branch_ahead(const assembler *a, fc_control branch) {
    int at = a->builder->code_size;
    control(a, branch, 0, at);
    return at;
}

static void land(const assembler *a, fc_control branch, int at) {
    int here = a->builder->code_size;
    a->builder->code_size = at;
    control(a, branch, 0, here);
    a->builder->code_size = here;
}

/* ---- Places ---- */

static void describe_place(assembler *a, const fc_instruction *access) {
    fc_builder *b = a->builder;
    int place = access->place, size = b->target->vector_bytes;
    if (access->access == FC_ACCESS_LISTED) {
        b->facts.column_bytes[place + 1] = (uint8_t)access->step;
        b->facts.loaded |= 2U << place;
        b->cursors[place + 1] = (uint8_t)a->cursor_count++;
        return;
    }
    if (access->access <= FC_ACCESS_STRETCHED) {
        int items = access->access == FC_ACCESS_STRETCHED ? 1 : access->step * b->form->width;
        b->facts.column_bytes[place] = (int16_t)(items * fc_size_of(access->dtype));
        *(access->action == FC_LOOP_LOAD ? &b->facts.loaded : &b->facts.stored) |= 1U << place;
        b->cursors[place] = (uint8_t)a->cursor_count++;
        return;
    }
    for (int part = 0; part <= fc_is_complex(access->dtype); part++) {
        fc_address cell = {FC_IN_FRAME, FRAME(cells) + b->cell_bytes};
        b->singles[place][part] = fc_vector_at(b, cell, size);
        b->cell_bytes += size;
    }
    b->failed |= b->cell_bytes > FC_CELL_BYTES;
}

static void describe_loop(assembler *a) {
    fc_builder *b = a->builder;
    const fc_loop_form *form = b->form;
    int widest = 1;
    /* Tables come first, for they must get registers. */
    for (int i = 0; i < form->count; i++) {
        const fc_instruction *load = &form->instructions[i];
        if (load->action != FC_LOOP_LOAD || load->access != FC_ACCESS_LISTED) continue;
        b->cursors[load->place] = (uint8_t)a->cursor_count++;
        a->tables |= 1U << load->place;
    }
    for (int i = 0; i < form->count; i++) {
        const fc_instruction *instruction = &form->instructions[i];
        if (instruction->action == FC_LOOP_FOLD_ROW) {
            a->fold = instruction;
            continue;
        }
        if (instruction->action == FC_LOOP_LOAD) {
            describe_place(a, instruction);
        } else if (instruction->action != FC_LOOP_CALL) {
            fc_instruction store = fc_as_store(instruction);
            describe_place(a, &store);
        }
        b->facts.sums |= instruction->action == FC_LOOP_FOLD_COLUMNS;
        if ((int)fc_part_size(instruction->dtype) > widest)
            widest = (int)fc_part_size(instruction->dtype);
    }
    b->facts.place_count = form->place_count;
    b->facts.vector_bytes = (uint8_t)b->target->vector_bytes;
    b->facts.lanes = (uint8_t)(b->target->vector_bytes / widest);
    b->facts.streaming = form->streaming && b->target->stream;
    if (!a->fold) return;
    fc_fold_rule rule = fc_fold_rule_of(b, a->fold);
    b->facts.sums = rule.combine == FC_P_ADD;
    a->in_runs = b->facts.sums && fc_is_float(a->fold->dtype);
    b->facts.partial_count = (uint8_t)(rule.type.bytes / fc_size_of(a->fold->dtype));
}

/* Leaves the address of a place's row in `r`, and moves the frame's on to the next row. */
static void take_row(const assembler *a, int place, int r) {
    control(a, FC_READ_FRAME, r, word_of(FRAME(at), place));
    control(a, FC_READ_FRAME, FC_COUNTER, word_of(FRAME(at), place));
    control(a, FC_ADD_FRAME, FC_COUNTER, word_of(FRAME(row_strides), place));
    control(a, FC_WRITE_FRAME, FC_COUNTER, word_of(FRAME(at), place));
}

/* The first cursor's register and the lowest vector register are still unused. */
static void broadcast_singles(const assembler *a, fc_access access) {
    fc_builder *b = a->builder;
    const fc_target *target = b->target;
    for (int i = 0; i < b->form->count; i++) {
        const fc_instruction *load = &b->form->instructions[i];
        if (load->action != FC_LOOP_LOAD || load->access != access) continue;
        if (access == FC_ACCESS_PER_ROW) {
            take_row(a, load->place, 0);
        } else {
            control(a, FC_READ_FRAME, 0, word_of(FRAME(at), load->place));
        }
        int size = (int)fc_part_size(load->dtype), bytes = target->vector_bytes;
        for (int part = 0; part <= fc_is_complex(load->dtype); part++) {
            const fc_vector_state *single = &b->vectors[b->singles[load->place][part]];
            fc_encode_move(b, target->broadcast[fc_bit_number(size)], bytes,
                           single->pinned ? single->reg : 0, (fc_address){0, part * size}, false);
            if (single->pinned) continue;
            fc_encode_move(b, target->store[fc_bit_number(bytes)], bytes, 0, single->home, true);
        }
    }
}

typedef enum cursor_move { TO_NEW_ROW, BY_COLUMNS, BY_COUNTER } cursor_move;

static void move_cursors(const assembler *a, cursor_move move, int columns) {
    const fc_builder *b = a->builder;
    for (int place = 0; place < b->form->place_count; place++) {
        int bytes = b->facts.column_bytes[place], cursor = b->cursors[place];
        if (!bytes && !(move == TO_NEW_ROW && a->tables >> place & 1)) continue;
        int r = cursor < FC_CURSOR_REGISTERS ? cursor : FC_SPARE;
        int32_t in_frame = word_of(FRAME(cursors), cursor);
        if (move == TO_NEW_ROW) {
            take_row(a, place, r);
        } else if (move == BY_COUNTER) {
            control(a, FC_SCALE_COUNTER, FC_SPARE, bytes);
            control(a, r == FC_SPARE ? FC_ADD_FRAME : FC_ADD_SPARE, r, in_frame);
        } else {
            if (r == FC_SPARE) control(a, FC_READ_FRAME, r, in_frame);
            control(a, FC_ADD_NUMBER, r, bytes * columns);
        }
        if (r == FC_SPARE) control(a, FC_WRITE_FRAME, r, in_frame);
    }
}

/* ---- Registers that last ---- */

static void set_carried(fc_builder *b, fc_vector carried, fc_dtype dtype, uint64_t bits) {
    int bytes = b->target->vector_bytes;
    fc_address literal = b->vectors[fc_splat_bits(b, dtype, bits)].home;
    fc_encode_move(b, b->target->load[fc_bit_number(bytes)], bytes, b->vectors[carried].reg,
                   literal, false);
}

static fc_vector carried_vector(fc_builder *b) {
    fc_vector vector = fc_vector_at(b, (fc_address){FC_NOWHERE, 0}, b->target->vector_bytes);
    fc_pin(b, vector);
    return vector;
}

static void store_carried(fc_builder *b, fc_vector carried, fc_address to) {
    int bytes = b->target->vector_bytes;
    fc_encode_move(b, b->target->store[fc_bit_number(bytes)], bytes, b->vectors[carried].reg, to,
                   true);
}

static void pin_most_used(fc_builder *b, int count) {
    for (; count > 0; count--) {
        fc_vector_state *best = b->vectors;
        for (fc_vector_state *state = best; state < b->vectors + b->vector_count; state++) {
            if (state->invariant && !state->pinned && state->uses > best->uses) best = state;
        }
        if (best == b->vectors) return;
        fc_pin(b, (fc_vector)(best - b->vectors));
        if (best->home.base != FC_IN_CODE) continue;
        fc_encode_move(b, b->target->load[fc_bit_number(best->bytes)], best->bytes, best->reg,
                       best->home, false);
    }
}

/* One copy is lowered on trial, to see how many fit the registers and what is left for invariants.
 */
static void share_out_registers(assembler *a) {
    fc_builder *b = a->builder;
    fc_copy trial = {0};
    fc_lower_copy(b, &trial);
    const fc_vector left[] = {trial.folded, trial.invalid_casts};
    for (int i = 0; i < 2; i++) {
        if (left[i]) fc_emit_effect(b, (fc_operation){b->target->copy, .sources = {left[i]}});
    }
    int pressure = fc_register_pressure(b);
    if (a->fold) a->folded = carried_vector(b);
    if (trial.invalid_casts) {
        a->invalid_casts = carried_vector(b);
        set_carried(b, a->invalid_casts, FC_UINT8, 0);
    }
    b->facts.casts_floats = trial.invalid_casts != 0;

    int registers = __builtin_popcount(b->free_registers) - SPARE_REGISTERS;
    /* Waiting for a long chain of operations costs more than some spills and a longer turn. */
    int leeway = fc_longest_chain(b) >= LONG_CHAIN ? 2 : 1;
    a->interleaved = MOST_INTERLEAVED;
    while (a->interleaved > 1 && (a->interleaved * pressure > leeway * registers ||
                                  a->interleaved * b->operation_count > leeway * LONGEST_UNROLLED))
        a->interleaved /= 2;
    int needed = a->interleaved * pressure + SPARE_REGISTERS;
    pin_most_used(b, registers + SPARE_REGISTERS -
                         (needed > FEWEST_REGISTERS ? needed : FEWEST_REGISTERS));
    b->operation_count = 0;
}

/* ---- Turns ---- */

/* Has the copies that start at `starts` take turns, an operation at a time. */
static void interleave(fc_builder *b, const int *starts, int count) {
    int at = starts[0];
    for (int i = 0; at < starts[count]; i++) {
        for (int copy = 0; copy < count; copy++) {
            if (starts[copy] + i < starts[copy + 1]) b->order[at++] = (uint16_t)(starts[copy] + i);
        }
    }
}

static fc_vector combined(fc_builder *b, fc_fold_rule rule, fc_vector so_far, fc_vector x) {
    return so_far ? fc_compute(b, rule.combine, rule.type, so_far, x) : x;
}

static void carry(fc_builder *b, fc_fold_rule rule, fc_vector carried, fc_vector x) {
    fc_emit_effect(b, (fc_operation){b->target->copy,
                                     (uint8_t)rule.type.bytes,
                                     0,
                                     carried,
                                     {combined(b, rule, x, carried)}});
}

/* What its copies leave is combined in their order, and then with what is carried. */
static void lower_turn(const assembler *a, int count, bool single) {
    fc_builder *b = a->builder;
    const fc_fold_rule any = {FC_P_OR, {FC_UINT8, b->target->vector_bytes}, 0};
    const fc_fold_rule fold = a->fold ? fc_fold_rule_of(b, a->fold) : any;
    fc_vector folded = 0, invalid_casts = 0;
    for (int first = 0; first < count; first += a->interleaved) {
        int together = count - first < a->interleaved ? count - first : a->interleaved;
        int starts[MOST_INTERLEAVED + 1] = {b->operation_count};
        fc_copy copies[MOST_INTERLEAVED];
        for (int i = 0; i < together; i++) {
            copies[i] =
                (fc_copy){.first = (first + i) * (single ? 1 : b->facts.lanes), .single = single};
            fc_lower_copy(b, &copies[i]);
            starts[i + 1] = b->operation_count;
        }
        interleave(b, starts, together);
        for (int i = 0; i < together; i++) {
            folded = combined(b, fold, folded, copies[i].folded);
            invalid_casts = combined(b, any, invalid_casts, copies[i].invalid_casts);
        }
    }
    if (folded) carry(b, fold, a->folded, folded);
    if (invalid_casts) carry(b, any, a->invalid_casts, invalid_casts);
}

/* Takes turns of `columns` while as many are left. Returns where a turn starts, which it does with
 * its columns already taken off the counter. */
static int assemble_turns(const assembler *a, int columns) {
    fc_builder *b = a->builder;
    bool single = columns == 1;
    int copies = b->form->width * (single ? 1 : columns / b->facts.lanes);
    control(a, FC_ADD_NUMBER, FC_COUNTER, -columns);
    int skip = branch_ahead(a, FC_IF_NEGATIVE);
    int start = b->code_size;
    lower_turn(a, copies, single);
    fc_encode_operations(b);
    move_cursors(a, BY_COLUMNS, columns);
    control(a, FC_ADD_NUMBER, FC_COUNTER, -columns);
    control(a, FC_UNLESS_NEGATIVE, 0, start);
    land(a, FC_IF_NEGATIVE, skip);
    control(a, FC_ADD_NUMBER, FC_COUNTER, columns);
    return start;
}

/* Takes the columns that the counter has. */
static void assemble_columns(const assembler *a) {
    int lanes = a->builder->facts.lanes;
    int copies = a->in_runs ? FC_SUM_TURN : a->builder->form->width == 1 ? a->interleaved : 1;
    if (copies > 1) assemble_turns(a, copies * lanes);
    int vector_turn = assemble_turns(a, lanes);
    int done = branch_ahead(a, FC_IF_ZERO);

    control(a, FC_READ_FRAME, FC_SPARE, FRAME(may_redo));
    control(a, FC_ADD_NUMBER, FC_SPARE, 0);
    int singly = branch_ahead(a, FC_IF_ZERO);
    control(a, FC_ADD_NUMBER, FC_COUNTER, -lanes);
    move_cursors(a, BY_COUNTER, 0);
    control(a, FC_SCALE_COUNTER, FC_COUNTER, 0);
    control(a, FC_JUMP, 0, vector_turn);

    land(a, FC_IF_ZERO, singly);
    assemble_turns(a, 1);
    land(a, FC_IF_ZERO, done);
}

/* The folded registers go through a cursor that no place has. */
enum { PARTIALS_CURSOR = FC_LOOP_PLACES - 1 };

static void assemble_fold(const assembler *a) {
    fc_builder *b = a->builder;
    fc_fold_rule rule = fc_fold_rule_of(b, a->fold);
    set_carried(b, a->folded, rule.type.dtype, rule.identity);
    assemble_columns(a);
    store_carried(b, a->folded, (fc_address){PARTIALS_CURSOR, 0});
    control(a, FC_ADD_NUMBER, FC_SPARE, b->target->vector_bytes);
    control(a, FC_WRITE_FRAME, FC_SPARE, word_of(FRAME(cursors), PARTIALS_CURSOR));
}

static void assemble_runs(const assembler *a) {
    int run = a->builder->code_size;
    control(a, FC_ADD_NUMBER, FC_COUNTER, -FC_SUM_RUN);
    control(a, FC_WRITE_FRAME, FC_COUNTER, FRAME(after_run));
    int is_last = branch_ahead(a, FC_IF_NEGATIVE);
    control(a, FC_SCALE_COUNTER, FC_COUNTER, 0);
    land(a, FC_IF_NEGATIVE, is_last);
    control(a, FC_ADD_NUMBER, FC_COUNTER, FC_SUM_RUN);
    assemble_fold(a);
    control(a, FC_READ_FRAME, FC_COUNTER, FRAME(after_run));
    control(a, FC_ADD_NUMBER, FC_COUNTER, 0);
    control(a, FC_IF_POSITIVE, 0, run);
}

static void assemble_row(const assembler *a) {
    broadcast_singles(a, FC_ACCESS_PER_ROW);
    move_cursors(a, TO_NEW_ROW, 0);
    control(a, FC_READ_FRAME, FC_COUNTER, FRAME(columns));
    (a->in_runs ? assemble_runs : a->fold ? assemble_fold : assemble_columns)(a);
}

bool fc_assemble(fc_builder *b, const fc_target *target, const fc_loop_form *form) {
    fc_builder_start(b, target);
    b->form = form;
    assembler a = {.builder = b};
    describe_loop(&a);
    control(&a, FC_ENTER, 0, a.cursor_count);
    share_out_registers(&a);
    broadcast_singles(&a, FC_ACCESS_CONSTANT);
    if (a.fold) {
        control(&a, FC_READ_FRAME, FC_SPARE, FRAME(at));
        control(&a, FC_WRITE_FRAME, FC_SPARE, word_of(FRAME(cursors), PARTIALS_CURSOR));
    }

    int row = b->code_size;
    assemble_row(&a);
    control(&a, FC_READ_FRAME, FC_SPARE, FRAME(rows));
    control(&a, FC_ADD_NUMBER, FC_SPARE, -1);
    control(&a, FC_WRITE_FRAME, FC_SPARE, FRAME(rows));
    control(&a, FC_IF_POSITIVE, 0, row);

    if (a.invalid_casts)
        store_carried(b, a.invalid_casts, (fc_address){FC_IN_FRAME, FRAME(invalid_casts)});
    if (b->facts.streaming) control(&a, FC_FENCE, 0, 0);
    control(&a, FC_LEAVE, 0, a.cursor_count);
    return !b->failed;
}
