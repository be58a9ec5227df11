/* Encodes AArch64 instructions. A loop uses no register that its caller keeps, nor x18, which
 * Apple's systems and Windows reserve. */
#include "compile/neon.h"

const fc_neon_row fc_neon_rows[NEON_COUNT] = {
#define NEON(mnemonic, form, lanes, word) [NEON_##mnemonic] = {NEON_##form, NEON_##lanes, word},
#include "compile/neon.def"
#undef NEON
};

enum { FRAME = 0, COUNTER = 1, FIRST_CURSOR = 2, SCRATCH = 17, ZERO = 31 };

/* The spare register follows the cursors. */
static uint32_t scalar_register(int r) {
    if (r == FC_COUNTER) return COUNTER;
    return (uint32_t)(FIRST_CURSOR + (r == FC_SPARE ? FC_CURSOR_REGISTERS : r));
}

static void put(fc_builder *b, uint32_t word) { fc_put_code(b, &word, sizeof word); }

/* The distance to `offset` of the code, in words, as a field of `bits`. */
static uint32_t words_to(const fc_builder *b, int32_t offset, int bits) {
    return (uint32_t)((offset - b->code_size) / 4) & (((uint32_t)1 << bits) - 1);
}

/* For an `n` of up to 16 bits and a sign. */
static void set_scratch(fc_builder *b, int32_t n) {
    static const uint32_t movz = 0xd2800000, movn = 0x92800000;
    put(b, (n < 0 ? movn | (uint32_t)~n << 5 : movz | (uint32_t)n << 5) | SCRATCH);
}

/* to = from + n, which sets the flags. */
static void add_number(fc_builder *b, uint32_t to, uint32_t from, int32_t n) {
    static const uint32_t adds = 0xb1000000, subs = 0xf1000000, adds_register = 0xab000000;
    uint32_t size = (uint32_t)(n < 0 ? -n : n);
    if (size < 4096) {
        put(b, (n < 0 ? subs : adds) | size << 10 | from << 5 | to);
        return;
    }
    set_scratch(b, n);
    put(b, adds_register | SCRATCH << 16 | from << 5 | to);
}

/* ---- Vector instructions ---- */

fc_traits fc_neon_traits(const fc_operation *operation) {
    fc_neon_form form = fc_neon_rows[operation->code & 0xff].form;
    return (fc_traits){0, form <= NEON_PREFETCH, form == NEON_TERNARY};
}

static uint32_t base_of(fc_address address) {
    return address.base == FC_IN_FRAME ? FRAME : scalar_register(address.base);
}

/* The register that holds the whole address. */
static uint32_t address_register(fc_builder *b, fc_address address) {
    if (!address.offset) return base_of(address);
    add_number(b, SCRATCH, base_of(address), address.offset);
    return SCRATCH;
}

static void load_or_store(fc_builder *b, uint32_t word, int bytes, uint32_t reg, fc_address at) {
    static const uint32_t load_literal = 0x9c000000, scaled = 1 << 24;
    if (at.base == FC_IN_CODE) {
        put(b, load_literal | words_to(b, at.offset, 19) << 5 | reg);
        return;
    }
    word |= (bytes == 16 ? 1U << 23 : (uint32_t)fc_bit_number(bytes) << 30) | reg;
    if (at.offset >= 0 && at.offset % bytes == 0 && at.offset / bytes < 4096) {
        put(b, word | scaled | (uint32_t)(at.offset / bytes) << 10 | base_of(at) << 5);
    } else if (at.offset >= -256 && at.offset < 256) {
        put(b, word | ((uint32_t)at.offset & 0x1ff) << 12 | base_of(at) << 5);
    } else {
        put(b, word | scaled | address_register(b, at) << 5);
    }
}

static void load_listed(fc_builder *b, uint32_t word, const fc_placed *placed) {
    static const uint32_t load_integer = 0x38400000;
    const fc_operation *load = &placed->operation;
    load_or_store(b, load_integer, fc_listed_index_size(load), SCRATCH, placed->memory);
    put(b, word | (uint32_t)fc_bit_number(load->bytes) << 30 | SCRATCH << 16 |
               scalar_register(fc_listed_table(load)) << 5 | (uint32_t)placed->result);
}

void fc_neon_encode(fc_builder *b, const fc_placed *placed) {
    const fc_operation *operation = &placed->operation;
    const fc_neon_row *row = &fc_neon_rows[operation->code & 0xff];
    uint32_t size = operation->code >> 8, bits = 8U << size;
    uint32_t x = (uint32_t)placed->sources[0], y = (uint32_t)placed->sources[1];
    uint32_t result = (uint32_t)placed->result;
    bool whole_register = (operation->bytes > 8 || size == 3) && row->form < NEON_WIDEN;
    uint32_t word = row->word | (uint32_t)whole_register << 30 | result;
    uint32_t sized = word | (row->lanes == NEON_FLOAT ? size - 2 : row->lanes ? size : 0) << 22;
    switch ((fc_neon_form)row->form) {
    case NEON_LOAD: load_or_store(b, row->word, operation->bytes, result, placed->memory); break;
    case NEON_STORE: load_or_store(b, row->word, operation->bytes, x, placed->memory); break;
    case NEON_LOAD_LISTED: load_listed(b, row->word, placed); break;
    case NEON_BROADCAST:
        put(b, word | size << 10 | address_register(b, placed->memory) << 5);
        break;
    case NEON_PREFETCH:
        put(b,
            row->word | (uint32_t)placed->memory.offset / 8 << 10 | base_of(placed->memory) << 5);
        break;
    case NEON_COPY: put(b, word | x << 16 | x << 5); break;
    case NEON_UNARY:
    case NEON_RESIZE: put(b, sized | x << 5); break;
    case NEON_BINARY:
    case NEON_LONG_BINARY: put(b, sized | y << 16 | x << 5); break;
    case NEON_TERNARY: put(b, sized | (uint32_t)placed->sources[2] << 16 | y << 5); break;
    case NEON_WIDEN:
    case NEON_SHIFT_LEFT: put(b, word | (bits + operation->immediate) << 16 | x << 5); break;
    case NEON_SHIFT_RIGHT: put(b, word | (2 * bits - operation->immediate) << 16 | x << 5); break;
    }
}

/* ---- Scalar instructions ---- */

void fc_neon_control(fc_builder *b, fc_control control, int r, int32_t n) {
    static const uint32_t bti_c = 0xd503245f, ret = 0xd65f03c0, ldr = 0xf9400000, str = 0xf9000000;
    static const uint32_t add = 0x8b000000, madd = 0x9b000000, jump = 0x14000000,
                          branch = 0x54000000;
    enum { LESS = 0xb, NOT_LESS = 0xa, EQUAL = 0x0, GREATER = 0xc };
    static const uint8_t conditions[] = {[FC_IF_NEGATIVE] = LESS,
                                         [FC_UNLESS_NEGATIVE] = NOT_LESS,
                                         [FC_IF_ZERO] = EQUAL,
                                         [FC_IF_POSITIVE] = GREATER};
    uint32_t reg = scalar_register(r), in_frame = (uint32_t)n / 8 << 10 | FRAME << 5;
    switch (control) {
    case FC_ENTER: put(b, bti_c); break;
    case FC_LEAVE: put(b, ret); break;
    case FC_FENCE: break;
    case FC_READ_FRAME: put(b, ldr | in_frame | reg); break;
    case FC_WRITE_FRAME: put(b, str | in_frame | reg); break;
    case FC_ADD_FRAME:
        put(b, ldr | in_frame | SCRATCH);
        put(b, add | SCRATCH << 16 | reg << 5 | reg);
        break;
    case FC_ADD_SPARE: put(b, add | scalar_register(FC_SPARE) << 16 | reg << 5 | reg); break;
    case FC_ADD_NUMBER: add_number(b, reg, reg, n); break;
    case FC_SCALE_COUNTER:
        set_scratch(b, n);
        put(b, madd | SCRATCH << 16 | ZERO << 10 | COUNTER << 5 | reg);
        break;
    case FC_JUMP: put(b, jump | words_to(b, n, 26)); break;
    default: put(b, branch | words_to(b, n, 19) << 5 | conditions[control]);
    }
}
