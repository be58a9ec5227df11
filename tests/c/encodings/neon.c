#include "compile/neon.h"

#include <stdlib.h>

#include "listing.h"

static const char *const mnemonics[] = {
#define NEON(mnemonic, ...) [NEON_##mnemonic] = #mnemonic,
#include "compile/neon.def"
#undef NEON
};

static const char *vector(int reg, int bytes, int size) {
    return text("v%d.%d%c", reg, bytes / size, "bhsd"[fc_bit_number(size)]);
}

static int base_of(fc_address at) { return at.base == FC_IN_FRAME ? 0 : 2 + at.base; }

static const char *addition(int to, int from, int n) {
    if (abs(n) >= 4096) return text("mov x17, #%d; adds x%d, x%d, x17", n, to, from);
    return text("%s x%d, x%d, #%d", n < 0 ? "subs" : "adds", to, from, abs(n));
}

static void list_registers(unsigned mnemonic, int size, int bytes, int reg) {
    int bits = 8 * size, shift = 1 + reg * 2 % (bits - 1);
    fc_neon_form form = fc_neon_rows[mnemonic].form;
    fc_placed p = {{NEON_CODE(mnemonic, (unsigned)fc_bit_number(size)), (uint8_t)bytes,
                    .immediate = (uint8_t)(form == NEON_WIDEN ? 0 : shift)},
                   reg,
                   {(5 * reg + 3) % 32, (7 * reg + 9) % 32, (11 * reg + 6) % 32},
                   {FC_NOWHERE, 0}};
    fc_neon_encode(&builder, &p);
    const char *name = mnemonics[mnemonic];
    if (mnemonic == NEON_fcvtl || mnemonic == NEON_fcvtn) size = 4;
    int result_size = size, source_size = size, result_bytes = bytes, source_bytes = bytes;
    if (form >= NEON_WIDEN) {
        bool narrows = mnemonic == NEON_xtn || mnemonic == NEON_fcvtn;
        *(narrows ? &source_size : &result_size) *= 2;
        *(narrows ? &result_bytes : &source_bytes) = 8;
    }
    if (mnemonic == NEON_uaddlp) result_size *= 2;
    const char *result = vector(reg, result_bytes, result_size), *x[3];
    for (int i = 0; i < 3; i++) x[i] = vector(p.sources[i], source_bytes, source_size);
    if (mnemonic == NEON_tbl) x[0] = text("{%s}", vector(p.sources[0], 16, 1));
    switch (form) {
    case NEON_BINARY:
    case NEON_LONG_BINARY: list("%s %s, %s, %s", name, result, x[0], x[1]); break;
    case NEON_TERNARY: list("%s %s, %s, %s", name, result, x[1], x[2]); break;
    case NEON_SHIFT_LEFT:
    case NEON_SHIFT_RIGHT:
    case NEON_WIDEN: list("%s %s, %s, #%d", name, result, x[0], p.operation.immediate); break;
    default: list("%s %s, %s", name, result, x[0]);
    }
}

static void list_moves(int bytes, int reg, fc_address at) {
    const fc_target *target = &fc_neon_target;
    int bit = fc_bit_number(bytes), base = base_of(at);
    const char *set_up = text("%s; ", addition(17, base, at.offset));
    bool reaches = (at.offset >= 0 && at.offset % bytes == 0 && at.offset / bytes < 4096) ||
                   (at.offset >= -256 && at.offset < 256);
    const char *address = reaches ? text("[x%d, #%d]", base, at.offset) : "[x17]";
    for (int stores = 0; stores < 2; stores++) {
        fc_encode_move(&builder, (stores ? target->store : target->load)[bit], bytes, reg, at,
                       stores);
        list("%s%s %c%d, %s", reaches ? "" : set_up, stores ? "str" : "ldr", "bhsdq"[bit], reg,
             address);
    }
    for (int filled = 16; bytes < 16 && filled > bytes && filled >= 8; filled /= 2) {
        fc_encode_move(&builder, target->broadcast[bit], filled, reg, at, false);
        list("%sld1r {%s}, [x%d]", at.offset ? set_up : "", vector(reg, filled, bytes),
             at.offset ? 17 : base);
    }
}

static void list_memory(void) {
    static const int offsets[] = {0, 1, 16, -16, 255, 257, -256, -257, 4080, 4096, 9001, -5000};
    for (int reg = 0; reg < 32; reg++) {
        fc_encode_move(&builder, NEON_ldr, 16, reg, (fc_address){FC_IN_CODE, -16 * (reg + 1)},
                       false);
        list("ldr q%d, HERE%+d", reg, -16 * (reg + 1));
        for (int base = FC_IN_FRAME; base < FC_CURSOR_REGISTERS;
             base += base == FC_IN_FRAME ? 2 : 1) {
            for (int bytes = 1; bytes <= 16; bytes *= 2) {
                list_moves(bytes, reg,
                           (fc_address){base, offsets[(reg + base + 2) % COUNT_OF(offsets)]});
            }
        }
    }
    for (int base = 0; base <= FC_CURSOR_REGISTERS; base++) {
        fc_neon_encode(&builder, &(fc_placed){{.code = NEON_prfm}, .memory = {base, 4160}});
        list("prfm pldl2keep, [x%d, #4160]", 2 + base);
    }
}

static void list_listed_loads(void) {
    static const char *const loads[] = {"ldrb w", "ldrh w", "ldr w", "ldr x"};
    for (int i = 0; i < 8 * FC_CURSOR_REGISTERS * (FC_CURSOR_REGISTERS + 1); i++) {
        int size = 4 << i % 2, index_bit = i / 2 % 4, table = i / 8 % FC_CURSOR_REGISTERS;
        fc_placed load = {
            {NEON_ldr_listed, (uint8_t)size, .immediate = fc_listed(table, 1 << index_bit)},
            i / 3 % 32,
            .memory = {i / 8 / FC_CURSOR_REGISTERS, i % 5 * 40}};
        fc_neon_encode(&builder, &load);
        list("%s17, [x%d, #%d]; ldr %c%d, [x%d, x17, lsl #%d]", loads[index_bit],
             base_of(load.memory), load.memory.offset, size == 4 ? 's' : 'd', load.result,
             2 + table, fc_bit_number(size));
    }
}

static void list_control(void) {
    static const char *const branches[] = {"b", "b.lt", "b.ge", "b.eq", "b.gt"};
    static const int numbers[] = {0, 8, -1, 4095, 4096, -4095, -4096};
    for (int r = FC_SPARE; r < FC_CURSOR_REGISTERS; r++) {
        int x = 2 + (r == FC_SPARE ? FC_CURSOR_REGISTERS : r);
        for (int i = 0; i < COUNT_OF(numbers); i++) {
            int word = 120 * i;
            fc_neon_control(&builder, FC_READ_FRAME, r, word);
            fc_neon_control(&builder, FC_WRITE_FRAME, r, word);
            fc_neon_control(&builder, FC_ADD_FRAME, r, word);
            list("ldr x%d, [x0, #%d]; str x%d, [x0, #%d]; ldr x17, [x0, #%d]; add x%d, x%d, x17", x,
                 word, x, word, word, x, x);
            fc_neon_control(&builder, FC_ADD_NUMBER, r, numbers[i]);
            fc_neon_control(&builder, FC_SCALE_COUNTER, r, numbers[i]);
            fc_neon_control(&builder, FC_ADD_SPARE, r, 0);
            list("%s; mov x17, #%d; mul x%d, x1, x17; add x%d, x%d, x13",
                 addition(x, x, numbers[i]), numbers[i], x, x, x);
        }
    }
    for (int i = 0; i < 2 * COUNT_OF(branches); i++) {
        fc_neon_control(&builder, (fc_control)(FC_JUMP + i / 2), 0, i % 2 ? -300 : 20);
        list("%s HERE%+d", branches[i / 2], i % 2 ? -300 : 20);
    }
    fc_neon_control(&builder, FC_ENTER, 0, FC_CURSOR_REGISTERS);
    fc_neon_control(&builder, FC_LEAVE, 0, FC_CURSOR_REGISTERS);
    list("bti c; ret");
}

void list_neon(void) {
    static const int largest[] = {
        [NEON_BYTES] = 1, [NEON_NARROW] = 4, [NEON_INTEGER] = 8, [NEON_FLOAT] = 8};
    fc_builder_start(&builder, &fc_neon_target);
    for (unsigned mnemonic = NEON_mov; mnemonic < NEON_COUNT; mnemonic++) {
        const fc_neon_row *row = &fc_neon_rows[mnemonic];
        for (int size = row->lanes == NEON_FLOAT ? 4 : 1; size <= largest[row->lanes]; size *= 2) {
            for (int reg = 0; reg < 32; reg++) {
                list_registers(mnemonic, size, 16, reg);
                if (size < 8 && row->form < NEON_WIDEN) list_registers(mnemonic, size, 8, reg);
            }
        }
    }
    list_memory();
    list_listed_loads();
    list_control();
}
