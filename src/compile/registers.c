/* Gives vectors their registers in one sweep. When none is free, the vector whose next use is
 * furthest off gives up its own, and is first spilled to a cell if it has no home. */
#include <string.h>

#include "compile/machine.h"

enum { NEVER = UINT16_MAX, MOST_CELLS = FC_CELL_BYTES / 16 };

typedef struct allocator {
    fc_builder *builder;
    uint32_t free;
    uint32_t locked; /* by the operation at hand */
    fc_vector holders[32];
    fc_vector cells[MOST_CELLS];
} allocator;

static uint32_t register_bit(int reg) { return (uint32_t)1 << reg; }

static int source_count(const fc_operation *operation) {
    return operation->sources[2] ? 3 : operation->sources[1] ? 2 : 1;
}

/* ---- Uses ---- */

/* Going backwards finds each next use, and the operations whose results have none. */
static void find_uses(fc_builder *b) {
    for (int i = 0; i < b->vector_count; i++) {
        b->vectors[i].uses = 0;
        b->vectors[i].next_use = NEVER;
    }
    for (int at = b->operation_count - 1; at >= 0; at--) {
        fc_operation *operation = &b->operations[b->order[at]];
        const fc_vector_state *result = &b->vectors[operation->result];
        if (operation->result && !result->uses && !result->pinned) operation->code = 0;
        for (int i = source_count(operation) - 1; operation->code && i >= 0; i--) {
            fc_vector_state *source = &b->vectors[operation->sources[i]];
            b->next_uses[at][i] = source->next_use;
            source->next_use = (uint16_t)at;
            source->uses++;
        }
    }
}

int fc_register_pressure(fc_builder *b) {
    find_uses(b);
    int live = 0, most = 1;
    for (int at = 0; at < b->operation_count; at++) {
        const fc_operation *operation = &b->operations[b->order[at]];
        if (!operation->code) continue;
        for (int i = 0; i < source_count(operation); i++) {
            fc_vector_state *source = &b->vectors[operation->sources[i]];
            if (source->invariant) continue;
            if (source->home.base != FC_NOWHERE && source->next_use == at) {
                live++;
                source->next_use = NEVER;
            }
            live -= b->next_uses[at][i] == NEVER;
        }
        live += operation->result != 0;
        if (live > most) most = live;
    }
    return most;
}

int fc_longest_chain(const fc_builder *b) {
    uint8_t chains[FC_MOST_VECTORS], longest = 0;
    memset(chains, 0, (size_t)b->vector_count);
    for (int at = 0; at < b->operation_count && longest < UINT8_MAX; at++) {
        const fc_operation *operation = &b->operations[at];
        uint8_t chain = 0;
        for (int i = 0; i < source_count(operation); i++) {
            if (chains[operation->sources[i]] > chain) chain = chains[operation->sources[i]];
        }
        chains[operation->result] = ++chain;
        if (chain > longest) longest = chain;
    }
    return longest;
}

void fc_pin(fc_builder *b, fc_vector vector) {
    if (!b->free_registers) return;
    int reg = 31 - __builtin_clz(b->free_registers);
    b->free_registers &= ~register_bit(reg);
    b->vectors[vector].reg = (int16_t)reg;
    b->vectors[vector].pinned = true;
}

/* ---- Encoding ---- */

static void encode(fc_builder *b, fc_placed placed) {
    if (placed.memory.base >= FC_CURSOR_REGISTERS) {
        size_t cursor =
            offsetof(fc_loop_frame, cursors) + (size_t)placed.memory.base * sizeof(char *);
        b->target->control(b, FC_READ_FRAME, FC_SPARE, (int32_t)cursor);
        placed.memory.base = FC_CURSOR_REGISTERS;
    }
    b->target->encode(b, &placed);
}

void fc_encode_move(fc_builder *b, unsigned code, int bytes, int reg, fc_address memory,
                    bool stores) {
    encode(b, (fc_placed){.operation = {.code = (uint16_t)code, .bytes = (uint8_t)bytes},
                          .result = stores ? 0 : reg,
                          .sources = {stores ? reg : 0},
                          .memory = memory});
}

static void copy_into(fc_builder *b, int reg, const fc_vector_state *from) {
    if (from->reg < 0) {
        fc_encode_move(b, b->target->load[fc_bit_number(from->bytes)], from->bytes, reg, from->home,
                       false);
    } else if (from->reg != reg) {
        encode(b, (fc_placed){.operation = {.code = b->target->copy, .bytes = from->bytes},
                              .result = reg,
                              .sources = {from->reg},
                              .memory = {FC_NOWHERE, 0}});
    }
}

/* ---- Taking and freeing registers ---- */

static void spill(allocator *a, fc_vector vector) {
    fc_builder *b = a->builder;
    int size = b->target->vector_bytes, cell = b->cell_bytes / size;
    while (cell < FC_CELL_BYTES / size && a->cells[cell] &&
           b->vectors[a->cells[cell]].next_use != NEVER)
        cell++;
    if (cell == FC_CELL_BYTES / size) {
        b->failed = true;
        cell = 0;
    }
    a->cells[cell] = vector;
    fc_vector_state *state = &b->vectors[vector];
    state->home = (fc_address){FC_IN_FRAME, (int32_t)offsetof(fc_loop_frame, cells) + cell * size};
    state->bytes = (uint8_t)size;
    fc_encode_move(b, b->target->store[fc_bit_number(size)], size, state->reg, state->home, true);
}

static void vacate(allocator *a, fc_vector_state *state) {
    if (state->reg < 0 || state->pinned) return;
    a->free |= register_bit(state->reg);
    state->reg = -1;
}

static void evict(allocator *a) {
    fc_vector_state *vectors = a->builder->vectors;
    fc_vector victim = 0;
    int furthest = -1;
    for (uint32_t held = a->builder->free_registers & ~a->locked; held; held &= held - 1) {
        fc_vector holder = a->holders[__builtin_ctz(held)];
        /* One with a home needs no store, which is worth an earlier load. */
        int distance =
            vectors[holder].next_use + (vectors[holder].home.base == FC_NOWHERE ? 0 : 16);
        if (distance > furthest) {
            furthest = distance;
            victim = holder;
        }
    }
    if (vectors[victim].home.base == FC_NOWHERE) spill(a, victim);
    vacate(a, &vectors[victim]);
}

static int take_register(allocator *a, fc_vector vector) {
    if (!a->free) evict(a);
    int reg = __builtin_ctz(a->free);
    a->free &= ~register_bit(reg);
    a->locked |= register_bit(reg);
    a->holders[reg] = vector;
    return reg;
}

static int in_register(allocator *a, fc_vector vector) {
    fc_vector_state *state = &a->builder->vectors[vector];
    if (state->reg < 0) {
        int reg = take_register(a, vector);
        copy_into(a->builder, reg, state);
        state->reg = (int16_t)reg;
    }
    return state->reg;
}

/* ---- One operation ---- */

static bool is_read_in_place(const allocator *a, const fc_vector_state *source, fc_traits traits,
                             bool used_again) {
    if (traits.needs_memory) return true;
    if (source->reg >= 0 || !traits.memory_bytes || traits.memory_bytes > source->bytes)
        return false;
    return !used_again || !a->free;
}

/* The register that an operation overwrites, with a copy of its first source if that lives on. */
static int overwritten_register(allocator *a, const fc_operation *operation, bool used_again) {
    fc_vector_state *first = &a->builder->vectors[operation->sources[0]];
    if (first->reg < 0 || first->pinned || used_again) {
        int reg = take_register(a, operation->result);
        copy_into(a->builder, reg, first);
        return reg;
    }
    int reg = first->reg;
    first->reg = -1;
    a->holders[reg] = operation->result;
    return reg;
}

static void encode_operation(allocator *a, const fc_operation *operation,
                             const uint16_t *next_uses) {
    fc_builder *b = a->builder;
    fc_traits traits = b->target->traits(operation);
    fc_placed placed = {.operation = *operation, .memory = {FC_NOWHERE, 0}};
    int count = source_count(operation);
    a->locked = 0;
    for (int i = 0; i < count; i++) {
        int reg = b->vectors[operation->sources[i]].reg;
        if (reg >= 0) a->locked |= register_bit(reg);
    }
    for (int i = traits.overwrites_first; i < count; i++) {
        const fc_vector_state *source = &b->vectors[operation->sources[i]];
        if (i == count - 1 && is_read_in_place(a, source, traits, next_uses[i] != NEVER)) {
            placed.memory = source->home;
        } else {
            placed.sources[i] = in_register(a, operation->sources[i]);
        }
    }
    if (traits.overwrites_first) {
        placed.result = overwritten_register(a, operation, next_uses[0] != NEVER);
        placed.sources[0] = placed.result;
    }
    /* A cell that is being read must not be spilled into, so the sources are still live here. */
    for (int i = 0; i < count; i++) {
        if (next_uses[i] == NEVER) vacate(a, &b->vectors[operation->sources[i]]);
    }
    fc_vector_state *result = &b->vectors[operation->result];
    if (result->pinned) {
        placed.result = result->reg;
    } else if (operation->result) {
        if (!traits.overwrites_first) placed.result = take_register(a, operation->result);
        result->reg = (int16_t)placed.result;
    }
    for (int i = 0; i < count; i++) b->vectors[operation->sources[i]].next_use = next_uses[i];
    encode(b, placed);
}

void fc_encode_operations(fc_builder *b) {
    allocator a = {.builder = b, .free = b->free_registers};
    find_uses(b);
    for (int at = 0; at < b->operation_count && !b->failed; at++) {
        const fc_operation *operation = &b->operations[b->order[at]];
        if (operation->code) encode_operation(&a, operation, b->next_uses[at]);
    }
    b->operation_count = b->first_shared = 0;
}
