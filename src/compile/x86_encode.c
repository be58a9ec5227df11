/* Encodes x86-64 instructions, for the System V calling convention. */
#include "compile/x86.h"

enum { PREFIX_NP, PREFIX_66, PREFIX_F3, PREFIX_F2 };
enum { MAP_0F = 1, MAP_0F38, MAP_0F3A };
enum { W0, W1, WE };
enum { FULL = -1, HALF = -2, QUARTER = -4, EIGHTH = -8 };

#define LOAD X86_LOAD, 0, false
#define STORE X86_STORE, 0, false
#define STORE_PART X86_STORE, 0, true
#define UNARY X86_UNARY, 0, false
#define UNARY_IMMEDIATE X86_UNARY, 0, true
#define HALVING X86_HALVING, 0, false
#define NARROW X86_NARROW, 0, false
#define NARROW_PART X86_NARROW, 0, true
#define SHIFT(extension) X86_SHIFT, extension, true
#define BINARY X86_BINARY, 0, false
#define BINARY_IMMEDIATE X86_BINARY, 0, true
#define COMPARE(size) X86_COMPARE, size, false
#define COMPARE_IMMEDIATE(size) X86_COMPARE, size, true
#define FROM_MASK X86_FROM_MASK, 0, false
#define TERNARY X86_TERNARY, 0, false
#define TERNARY_IMMEDIATE X86_TERNARY, 0, true
#define BLEND X86_BLEND, 0, true

const fc_x86_row fc_x86_rows[X86_PREFETCH] = {
#define X86(mnemonic, form, prefix, map, opcode, w, memory, sets)                                  \
    [X86_##mnemonic] = {form, PREFIX_##prefix, MAP_##map, opcode, w, memory, X86_##sets},
#include "compile/x86.def"
#undef X86
};

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15 };
enum { MASK_REGISTER = 1, UNSAVED_CURSORS = 6 };

/* The frame is in RDI. The caller's own registers come last, since they have to be saved. RBP
 * is left alone, for whoever walks the stack. */
static int scalar_register(int r) {
    static const uint8_t cursors[] = {RDX, RCX, R8, R9, R10, R11, RBX, R12, R13, R14, R15, RAX};
    return r == FC_COUNTER ? RSI : r == FC_SPARE ? RAX : cursors[r];
}

/* ---- Bytes ---- */

typedef struct instruction {
    uint8_t bytes[16];
    int length;
} instruction;

static void put(instruction *out, int byte) { out->bytes[out->length++] = (uint8_t)byte; }

static void put_32(instruction *out, int32_t value) {
    for (int i = 0; i < 4; i++) put(out, (int)((uint32_t)value >> 8 * i));
}

static bool fits_a_byte(int32_t value) { return value >= INT8_MIN && value <= INT8_MAX; }

/* What ModRM.rm names: a register, or memory at an offset from one or from the code's start. */
typedef struct operand {
    enum { IN_REGISTER, IN_MEMORY, IN_CODE } kind;
    int reg;
    int32_t offset;
    int scale; /* of RAX, if that is added */
} operand;

static operand operand_at(fc_address address) {
    if (address.base == FC_IN_CODE) return (operand){IN_CODE, RBP, .offset = address.offset};
    int base = address.base == FC_IN_FRAME ? RDI : scalar_register(address.base);
    return (operand){IN_MEMORY, base, .offset = address.offset};
}

/* A short offset counts in `unit`s. One into the code counts from the instruction's end. */
static void put_operands(const fc_builder *b, instruction *out, int reg, operand rm, int unit,
                         int bytes_after) {
    int fields = (reg & 7) << 3 | (rm.reg & 7);
    if (rm.kind != IN_MEMORY) {
        put(out, rm.kind == IN_REGISTER ? 0xc0 | fields : fields);
        if (rm.kind == IN_CODE)
            put_32(out, rm.offset - (b->code_size + out->length + 4 + bytes_after));
        return;
    }
    bool is_short = rm.offset % unit == 0 && fits_a_byte(rm.offset / unit);
    int mode = rm.offset == 0 && (rm.reg & 7) != RBP ? 0 : is_short ? 1 : 2;
    if (rm.scale) {
        put(out, mode << 6 | (reg & 7) << 3 | RSP);
        put(out, fc_bit_number(rm.scale) << 6 | RAX << 3 | (rm.reg & 7));
    } else {
        put(out, mode << 6 | fields);
        if ((rm.reg & 7) == RSP) put(out, 0x24);
    }
    if (mode == 1) put(out, rm.offset / unit);
    if (mode == 2) put_32(out, rm.offset);
}

/* ---- Vector instructions ---- */

static int register_bytes(int bytes) { return bytes < 16 ? 16 : bytes; }

static int memory_bytes(const fc_x86_row *row, int bytes) {
    return row->memory < 0 ? register_bytes(bytes) / -row->memory : row->memory;
}

fc_traits fc_x86_traits(const fc_operation *operation) {
    if (operation->code >= X86_PREFETCH) return (fc_traits){.needs_memory = true};
    const fc_x86_row *row = &fc_x86_rows[operation->code];
    int bytes = row->form == X86_NARROW ? 0 : memory_bytes(row, operation->bytes);
    return (fc_traits){(uint8_t)bytes, row->form <= X86_STORE, row->form == X86_TERNARY};
}

/* Prefixes hold the upper bits of registers' numbers inverted. */
static int inverted(int reg, int bit, int position) { return (~reg >> bit & 1) << position; }

static void put_vector(fc_builder *b, const fc_x86_row *row, int bytes, int reg, int vvvv,
                       operand rm, int immediate) {
    instruction out = {0};
    int length = fc_bit_number(register_bytes(bytes) / 16);
    int middle = (~vvvv & 15) << 3 | row->prefix;
    int extensions = inverted(reg, 3, 7) | inverted(rm.reg, 4, 6) | inverted(rm.reg, 3, 5);
    int unit = 1;
    if (fc_x86_is_evex(b)) {
        put(&out, 0x62);
        put(&out, extensions | inverted(reg, 4, 4) | row->map);
        put(&out, (row->w != W0) << 7 | middle | 4);
        put(&out, length << 5 | inverted(vvvv, 4, 3));
        if (rm.kind == IN_MEMORY) unit = memory_bytes(row, bytes);
    } else if (row->map == MAP_0F && row->w != W1 && rm.reg < 8) {
        put(&out, 0xc5);
        put(&out, inverted(reg, 3, 7) | middle | length << 2);
    } else {
        put(&out, 0xc4);
        put(&out, extensions | row->map);
        put(&out, (row->w == W1) << 7 | middle | length << 2);
    }
    put(&out, row->opcode);
    put_operands(b, &out, reg, rm, unit, row->has_immediate);
    if (row->has_immediate) put(&out, immediate);
    fc_put_code(b, out.bytes, out.length);
}

static void put_prefetch(fc_builder *b, operand at) {
    enum { INTO_SECOND_LEVEL = 2 };
    instruction out = {0};
    if (at.reg >= R8) put(&out, 0x41);
    put(&out, 0x0f);
    put(&out, 0x18);
    put_operands(b, &out, INTO_SECOND_LEVEL, at, 1, 0);
    fc_put_code(b, out.bytes, out.length);
}

static void put_listed_load(fc_builder *b, const fc_placed *placed) {
    int size = placed->operation.bytes, index_size = fc_listed_index_size(&placed->operation);
    operand index = operand_at(placed->memory);
    instruction out = {0};
    if (index_size == 8 || index.reg >= R8)
        put(&out, 0x40 | (index_size == 8) << 3 | index.reg >> 3);
    if (index_size < 4) put(&out, 0x0f);
    put(&out, index_size == 1 ? 0xb6 : index_size == 2 ? 0xb7 : 0x8b); /* movzx, or mov */
    put_operands(b, &out, RAX, index, 1, 0);
    fc_put_code(b, out.bytes, out.length);
    operand element = {IN_MEMORY, scalar_register(fc_listed_table(&placed->operation)),
                       .scale = size};
    put_vector(b, &fc_x86_rows[size == 4 ? X86_vmovss : X86_vmovsd], size, placed->result, 0,
               element, 0);
}

void fc_x86_encode(fc_builder *b, const fc_placed *placed) {
    if (placed->operation.code == X86_LOAD_LISTED) {
        put_listed_load(b, placed);
        return;
    }
    if (placed->operation.code == X86_PREFETCH) {
        put_prefetch(b, operand_at(placed->memory));
        return;
    }
    const fc_x86_row *row = &fc_x86_rows[placed->operation.code];
    const int *sources = placed->sources;
    int bytes = placed->operation.bytes, immediate = placed->operation.immediate;
    int reg = placed->result, vvvv = 0, last = sources[0];
    switch ((fc_x86_form)row->form) {
    case X86_STORE: reg = sources[0]; break;
    case X86_NARROW: reg = sources[0], last = placed->result; break;
    case X86_SHIFT: reg = row->detail, vvvv = placed->result; break;
    case X86_BINARY:
    case X86_COMPARE: vvvv = sources[0], last = sources[1]; break;
    case X86_BLEND: immediate = sources[0] << 4; /* falls through */
    case X86_TERNARY: vvvv = sources[1], last = sources[2]; break;
    default: break;
    }
    operand rm = {IN_REGISTER, .reg = last};
    if (placed->memory.base != FC_NOWHERE) rm = operand_at(placed->memory);
    bool through_mask = row->form == X86_COMPARE && fc_x86_is_evex(b);
    put_vector(b, row, bytes, through_mask ? MASK_REGISTER : reg, vvvv, rm, immediate);
    if (through_mask) {
        put_vector(b, &fc_x86_rows[X86_vpmovm2b + fc_bit_number(row->detail)], bytes, reg, 0,
                   (operand){IN_REGISTER, .reg = MASK_REGISTER}, 0);
    }
}

/* ---- Scalar instructions ---- */

static void put_scalar(fc_builder *b, instruction *out, int opcode, int reg, operand rm) {
    put(out, 0x48 | (reg >> 3) << 2 | rm.reg >> 3);
    put(out, opcode);
    put_operands(b, out, reg, rm, 1, 0);
}

static void put_branch(const fc_builder *b, instruction *out, fc_control control, int32_t to) {
    enum { LESS = 0xc, NOT_LESS = 0xd, EQUAL = 0x4, GREATER = 0xf };
    static const uint8_t conditions[] = {[FC_IF_NEGATIVE] = LESS,
                                         [FC_UNLESS_NEGATIVE] = NOT_LESS,
                                         [FC_IF_ZERO] = EQUAL,
                                         [FC_IF_POSITIVE] = GREATER};
    if (control != FC_JUMP) put(out, 0x0f);
    put(out, control == FC_JUMP ? 0xe9 : 0x80 | conditions[control]);
    put_32(out, to - (b->code_size + out->length + 4));
}

static void move_saved_registers(fc_builder *b, fc_control direction, int cursors) {
    for (int i = 0; i < cursors - UNSAVED_CURSORS && i < FC_CURSOR_REGISTERS - UNSAVED_CURSORS;
         i++) {
        int32_t offset = (int32_t)offsetof(fc_loop_frame, saved_registers) + 8 * i;
        fc_x86_control(b, direction, UNSAVED_CURSORS + i, offset);
    }
}

void fc_x86_control(fc_builder *b, fc_control control, int r, int32_t n) {
    static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa}, sfence[] = {0x0f, 0xae, 0xf8};
    static const uint8_t vzeroupper_and_ret[] = {0xc5, 0xf8, 0x77, 0xc3};
    instruction out = {0};
    int reg = scalar_register(r);
    operand in_frame = {IN_MEMORY, RDI, .offset = n};
    switch (control) {
    case FC_ENTER:
        fc_put_code(b, endbr64, sizeof endbr64);
        move_saved_registers(b, FC_WRITE_FRAME, n);
        break;
    case FC_LEAVE:
        move_saved_registers(b, FC_READ_FRAME, n);
        fc_put_code(b, vzeroupper_and_ret, sizeof vzeroupper_and_ret);
        break;
    case FC_FENCE: fc_put_code(b, sfence, sizeof sfence); break;
    case FC_READ_FRAME: put_scalar(b, &out, 0x8b, reg, in_frame); break;
    case FC_WRITE_FRAME: put_scalar(b, &out, 0x89, reg, in_frame); break;
    case FC_ADD_FRAME: put_scalar(b, &out, 0x03, reg, in_frame); break;
    case FC_ADD_SPARE: put_scalar(b, &out, 0x03, reg, (operand){IN_REGISTER, .reg = RAX}); break;
    case FC_ADD_NUMBER:
        if (reg == RAX && !fits_a_byte(n)) { /* it has a shorter form of its own */
            put(&out, 0x48);
            put(&out, 0x05);
        } else {
            put_scalar(b, &out, fits_a_byte(n) ? 0x83 : 0x81, 0,
                       (operand){IN_REGISTER, .reg = reg});
        }
        (fits_a_byte(n) ? put : put_32)(&out, n);
        break;
    case FC_SCALE_COUNTER:
        put_scalar(b, &out, fits_a_byte(n) ? 0x6b : 0x69, reg, (operand){IN_REGISTER, .reg = RSI});
        (fits_a_byte(n) ? put : put_32)(&out, n);
        break;
    default: put_branch(b, &out, control, n);
    }
    fc_put_code(b, out.bytes, out.length);
}
