/* From a loop's form to machine code:
 *
 *   lower.c       each instruction becomes primitives, with access.c, casts.c and constants.c
 *   primitives.c  each primitive becomes operations of the target, or simpler primitives
 *   builder.c     collects those operations, on as many vectors as they like
 *   registers.c   gives the vectors registers, and has the target encode the operations
 *   assemble.c    puts the loops around them
 *
 * A turn of the loop handles as many elements as a register holds of its widest dtype. Narrower
 * values lie packed in the low part of theirs. */
#ifndef FC_COMPILE_MACHINE_H
#define FC_COMPILE_MACHINE_H

#include "compile/code.h"
#include "core/dtype.h"

typedef struct fc_builder fc_builder;

/* ---- Vectors, and operations on them ---- */

/* A value that is computed once. 0 is none. */
typedef uint16_t fc_vector;

/* An offset counts from one of these, or else from the cursor of the place with that number. */
enum { FC_NOWHERE = -1, FC_IN_FRAME = -2, FC_IN_CODE = -3 };

typedef struct fc_address {
    int32_t base, offset;
} fc_address;

/* A vector with a home in memory is read from there when it is needed, so loading one emits
 * nothing, and taking its register away costs nothing. */
typedef struct fc_vector_state {
    fc_address home;
    uint8_t bytes;
    int16_t reg;    /* -1 for none */
    bool invariant; /* the same throughout a row */
    bool pinned;    /* it keeps its register throughout the loop */
    uint16_t uses, next_use;
} fc_vector_state;

/* Only the last of the sources may be in memory. That of a store says where to. */
typedef struct fc_operation {
    uint16_t code; /* the target's own */
    uint8_t bytes, immediate;
    fc_vector result, sources[3];
} fc_operation;

/* The immediate of `load_listed`: the table's cursor, which has a register, and an index's size. */
static inline uint8_t fc_listed(int table, int index_size) {
    return (uint8_t)(table << 4 | index_size);
}
static inline int fc_listed_table(const fc_operation *load) { return load->immediate >> 4; }
static inline int fc_listed_index_size(const fc_operation *load) { return load->immediate & 15; }

/* The dtype of a vector's lanes, and the bytes that they fill. */
typedef struct fc_type {
    fc_dtype dtype;
    int bytes;
} fc_type;

/* Comparisons give masks, whose lanes are all ones or all zeros. A piece is 16 bytes. */
typedef enum fc_primitive {
    FC_P_ADD,
    FC_P_SUBTRACT,
    FC_P_MULTIPLY,
    FC_P_DIVIDE,
    FC_P_SQRT,
    FC_P_ADD_PRODUCT,      /* x + y z, rounded once */
    FC_P_SUBTRACT_PRODUCT, /* x - y z, likewise */
    FC_P_SCALE,            /* x 2^y, for a whole y; only where the target has it */
    FC_P_HIGH_PRODUCT,     /* the upper half of an unsigned product */
    FC_P_HALVES_PRODUCT,   /* of the lower halves of the lanes */
    FC_P_ABSOLUTE,
    FC_P_MINIMUM,  /* x < y ? x : y */
    FC_P_MAXIMUM,  /* x > y ? x : y */
    FC_P_LEAST,    /* as reducers have it: either order gives the same, and NaN wins */
    FC_P_GREATEST, /* likewise */
    FC_P_FLOOR,
    FC_P_CEIL,
    FC_P_TRUNC,
    FC_P_RINT,
    FC_P_NEAREST, /* whatever the rounding mode */
    FC_P_EQUAL,
    FC_P_GREATER,
    FC_P_GREATER_EQUAL, /* of floats */
    FC_P_AND,
    FC_P_OR,
    FC_P_XOR,
    FC_P_AND_NOT,        /* x & ~y */
    FC_P_SELECT,         /* x ? y : z, for a mask x */
    FC_P_SHIFT_LEFT,     /* by y, which may be anything */
    FC_P_SHIFT_RIGHT,    /* likewise */
    FC_P_SHIFT_LEFT_BY,  /* by the number, from 1 to less than a lane's bits */
    FC_P_SHIFT_RIGHT_BY, /* likewise */
    FC_P_SUM_BYTES,      /* of each eight, into a uint64 */
    FC_P_CONVERT,        /* from the dtype in the number; a float must fit an integer's range */
    FC_P_SHUFFLE_BYTES,  /* x[y] within each piece, and 0 for an index of 128 */
    FC_P_PERMUTE,        /* x[y] */
    FC_P_PERMUTE_PAIR,   /* y and z as one table, indexed by x */
    FC_P_UPPER_HALF,     /* of a whole register, moved to the lower */
    FC_P_INSERT_PIECE,   /* x, with y as the piece that the number names */
    FC_P_EVEN_LANES,     /* of x and then of y, within each piece */
    FC_P_ODD_LANES,      /* likewise */
    FC_P_ZIP_LOW,        /* the lower halves of x and y, taking turns, within each piece */
    FC_P_ZIP_HIGH,       /* likewise */
    FC_PRIMITIVE_COUNT
} fc_primitive;

typedef struct fc_request {
    fc_primitive primitive;
    fc_type type; /* of the result */
    fc_vector x, y, z;
    int number;
} fc_request;

/* ---- What an instruction set provides ---- */

typedef struct fc_traits {
    uint8_t memory_bytes; /* that it reads if its last source is in memory; 0 if that cannot be */
    bool needs_memory;
    bool overwrites_first; /* its result replaces its first source */
} fc_traits;

/* An operation with its registers. The last source is in memory unless that is FC_NOWHERE. */
typedef struct fc_placed {
    fc_operation operation;
    int result, sources[3];
    fc_address memory;
} fc_placed;

/* What the loops are made of. Each works on a scalar register `r`, with a number `n`. */
typedef enum fc_control {
    FC_ENTER,         /* n: how many cursors have registers */
    FC_LEAVE,         /* likewise */
    FC_FENCE,         /* after streaming stores */
    FC_READ_FRAME,    /* r = the word at offset n */
    FC_WRITE_FRAME,   /* the other way */
    FC_ADD_FRAME,     /* r += the word at offset n */
    FC_ADD_NUMBER,    /* r += n; the branches test its result */
    FC_SCALE_COUNTER, /* r = n * the counter */
    FC_ADD_SPARE,     /* r += the spare register */
    FC_JUMP,          /* to offset n of the code; its length does not depend on n */
    FC_IF_NEGATIVE,   /* likewise */
    FC_UNLESS_NEGATIVE,
    FC_IF_ZERO,
    FC_IF_POSITIVE
} fc_control;

/* The scalar registers. Cursors count from 0. */
enum { FC_COUNTER = -1, FC_SPARE = -2, FC_CURSOR_REGISTERS = 11 };

typedef struct fc_target {
    int vector_bytes;
    uint32_t registers;    /* the set that a loop may use */
    int smallest_permuted; /* the size of FC_P_PERMUTE's narrowest lanes */
    /* Operations, by the logarithm of the bytes that they move. */
    uint16_t load[7], store[7], broadcast[4];
    uint16_t copy, prefetch;
    /* Loads `bytes` from a table, at the index that is its source. See fc_listed. */
    uint16_t load_listed;
    uint16_t stream, store_piece; /* 0 if there is none */

    /* Emits operations, or returns 0 if the primitive is to be made of others. */
    fc_vector (*apply)(fc_builder *builder, const fc_request *request);
    fc_traits (*traits)(const fc_operation *operation);
    /* An address counts from a cursor's register, FC_IN_FRAME or FC_IN_CODE. A base of
     * FC_CURSOR_REGISTERS is the spare register. */
    void (*encode)(fc_builder *builder, const fc_placed *placed);
    void (*control)(fc_builder *builder, fc_control control, int r, int32_t n);
} fc_target;

extern const fc_target fc_avx2_target, fc_avx512_target, fc_neon_target;

/* ---- builder.c ---- */

enum {
    FC_MOST_OPERATIONS = 1536,
    FC_MOST_VECTORS = 2048,
    FC_LITERAL_BYTES = 8192,
    FC_CODE_BYTES = 32768
};

/* Running out of any room sets `failed`, after which the rest does no harm. */
struct fc_builder {
    const fc_target *target;
    const fc_loop_form *form;
    fc_loop_facts facts;
    bool failed;

    uint8_t cursors[FC_LOOP_PLACES];      /* by place */
    fc_vector singles[FC_LOOP_PLACES][2]; /* by place and part */
    int cell_bytes;                       /* that single values take */
    uint32_t free_registers;              /* those that are not pinned */

    int operation_count, first_shared; /* an operation from there on is not emitted twice */
    int vector_count, literal_count, code_size;
    fc_vector literals[FC_LITERAL_BYTES / 16];
    fc_operation operations[FC_MOST_OPERATIONS];
    uint16_t order[FC_MOST_OPERATIONS];
    uint16_t next_uses[FC_MOST_OPERATIONS][3];
    fc_vector_state vectors[FC_MOST_VECTORS];
    /* Literals grow down from where the code starts, so each has its address at once. */
    uint8_t image[FC_LITERAL_BYTES + FC_CODE_BYTES];
};

void fc_builder_start(fc_builder *builder, const fc_target *target);

fc_vector fc_vector_at(fc_builder *builder, fc_address home, int bytes);
/* `bytes` fills a register. */
fc_vector fc_literal(fc_builder *builder, const void *bytes);
fc_vector fc_splat_bits(fc_builder *builder, fc_dtype dtype, uint64_t bits);
fc_vector fc_splat_float(fc_builder *builder, fc_dtype dtype, double value);

/* Returns the result, which `operation` leaves out. */
fc_vector fc_emit(fc_builder *builder, fc_operation operation);
/* For an operation with no result, or one that is pinned. */
void fc_emit_effect(fc_builder *builder, fc_operation operation);

void fc_put_code(fc_builder *builder, const void *bytes, int count);

static inline int fc_bit_number(int power) { return __builtin_ctz((unsigned)power); }
static inline int fc_size_of(fc_dtype dtype) { return (int)fc_item_size(dtype); }

static inline fc_dtype fc_integer_of_size(int size, bool has_sign) {
    return (fc_dtype)(FC_INT8 + 2 * fc_bit_number(size) + !has_sign);
}

static inline fc_type fc_type_of(const fc_builder *builder, fc_dtype dtype) {
    return (fc_type){dtype, builder->facts.lanes * fc_size_of(dtype)};
}

/* The same bytes, as other lanes. */
static inline fc_type fc_viewed_as(fc_type type, fc_dtype dtype) {
    return (fc_type){dtype, type.bytes};
}

static inline uint64_t fc_sign_bit(fc_dtype dtype) {
    return (uint64_t)1 << (8 * fc_size_of(dtype) - 1);
}

/* ---- primitives.c ---- */

fc_vector fc_request_primitive(fc_builder *builder, fc_request request);

static inline fc_vector fc_compute3(fc_builder *builder, fc_primitive primitive, fc_type type,
                                    fc_vector x, fc_vector y, fc_vector z) {
    return fc_request_primitive(builder, (fc_request){primitive, type, x, y, z, 0});
}

static inline fc_vector fc_compute(fc_builder *builder, fc_primitive primitive, fc_type type,
                                   fc_vector x, fc_vector y) {
    return fc_compute3(builder, primitive, type, x, y, 0);
}

/* With a second operand whose lanes all have `bits`. */
static inline fc_vector fc_compute_bits(fc_builder *builder, fc_primitive primitive, fc_type type,
                                        fc_vector x, uint64_t bits) {
    return fc_compute(builder, primitive, type, x, fc_splat_bits(builder, type.dtype, bits));
}

static inline fc_vector fc_compute_float(fc_builder *builder, fc_primitive primitive, fc_type type,
                                         fc_vector x, double value) {
    return fc_compute(builder, primitive, type, x, fc_splat_float(builder, type.dtype, value));
}

/* By any count. */
fc_vector fc_shift_left(fc_builder *builder, fc_type type, fc_vector x, uint64_t count);
fc_vector fc_shift_right(fc_builder *builder, fc_type type, fc_vector x, uint64_t count);

fc_vector fc_negated(fc_builder *builder, fc_type type, fc_vector x);
/* The mask of x < 0. */
fc_vector fc_below_zero(fc_builder *builder, fc_type type, fc_vector x);

/* ---- registers.c ---- */

/* Counts the uses of each vector, and returns the most that are live at once, but for invariants.
 */
int fc_register_pressure(fc_builder *builder);
/* The most operations that each wait for the one before. */
int fc_longest_chain(const fc_builder *builder);
/* Keeps a register for `vector`, if one is free. */
void fc_pin(fc_builder *builder, fc_vector vector);
/* Encodes the operations, in `order`, and forgets them. */
void fc_encode_operations(fc_builder *builder);
/* Encodes a load, broadcast or store of register `reg`. */
void fc_encode_move(fc_builder *builder, unsigned code, int bytes, int reg, fc_address memory,
                    bool stores);

/* ---- assemble.c ---- */

/* Leaves the code and its facts in `builder`. False if they do not fit. */
bool fc_assemble(fc_builder *builder, const fc_target *target, const fc_loop_form *form);

#endif
