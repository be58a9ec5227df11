/* What compiled code and the C that calls it agree on. */
#ifndef FC_COMPILE_CODE_H
#define FC_COMPILE_CODE_H

#include "compile/loop.h"

enum { FC_WIDEST_VECTOR = 64, FC_CELL_BYTES = 4096 };

/* A loop's one argument, and all the memory that it works in: it never touches the stack. */
typedef struct fc_loop_frame {
    ptrdiff_t rows, columns;
    /* Nonzero if a ragged row may end with a whole vector that does some columns again. */
    ptrdiff_t may_redo;
    ptrdiff_t after_run; /* the columns of a float sum's row that follow the run at hand */
    char *at[FC_LOOP_PLACES];
    ptrdiff_t row_strides[FC_LOOP_PLACES];
    char *cursors[FC_LOOP_PLACES]; /* of the places that get no register */
    uint64_t saved_registers[5];
    _Alignas(
        FC_WIDEST_VECTOR) char invalid_casts[FC_WIDEST_VECTOR]; /* not all zero if there was one */
    char cells[FC_CELL_BYTES]; /* single values, broadcast, and spilled registers */
} fc_loop_frame;

/* One convention on every x86-64 system: the C compiler saves what Windows asks for. */
#ifdef __x86_64__
#define FC_LOOP_CONVENTION __attribute__((sysv_abi))
#else
#define FC_LOOP_CONVENTION
#endif
typedef FC_LOOP_CONVENTION void fc_loop_code(fc_loop_frame *frame);

/* What the caller needs to know about a loop. */
typedef struct fc_loop_facts {
    uint32_t stored, loaded; /* sets of places */
    uint8_t place_count, vector_bytes;
    uint8_t lanes; /* columns to a turn */
    uint8_t partial_count;
    bool sums, casts_floats, streaming;
    int16_t column_bytes[FC_LOOP_PLACES]; /* 0 for a place that stays put along a row */
} fc_loop_facts;

struct fc_compiled_loop {
    fc_loop_code *code;
    fc_loop_facts facts;
};

#endif
