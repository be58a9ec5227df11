/* In Intel's syntax. */
#include "compile/x86.h"

#include <string.h>

#include "listing.h"

static const char *const mnemonics[] = {
#define X86(mnemonic, ...) [X86_##mnemonic] = #mnemonic,
#include "compile/x86.def"
#undef X86
};

static const char *const cursors[] = {"rdx", "rcx", "r8",  "r9",  "r10", "r11",
                                      "rbx", "r12", "r13", "r14", "r15", "rax"};

static const char *vector(int reg, int bytes) {
    return text("%cmm%d", bytes == 64 ? 'z' : bytes == 32 ? 'y' : 'x', reg);
}

static const char *memory(fc_address at, int bytes) {
    static const char *const sizes[] = {"byte",    "word",    "dword",  "qword",
                                        "xmmword", "ymmword", "zmmword"};
    const char *base = at.base == FC_IN_CODE    ? "rip+HERE"
                       : at.base == FC_IN_FRAME ? "rdi"
                                                : cursors[at.base];
    return text("%s ptr [%s%+d]", sizes[fc_bit_number(bytes)], base, at.offset);
}

static void list_placed(const fc_placed *p) {
    const fc_x86_row *row = &fc_x86_rows[p->operation.code];
    bool evex = fc_x86_is_evex(&builder);
    int bytes = p->operation.bytes, part = row->memory < 0 ? bytes / -row->memory : row->memory;
    const char *result = vector(p->result, row->form == X86_HALVING ? bytes / 2 : bytes);
    const char *x = vector(p->sources[0], bytes), *y = vector(p->sources[1], bytes);
    int last_source = row->form >= X86_TERNARY ? 2 : row->form >= X86_BINARY;
    const char *last = p->memory.base == FC_NOWHERE
                           ? vector(p->sources[last_source], part ? part : bytes)
                           : memory(p->memory, part);
    const char *operands = text("%s, %s", result, last), *after = "";
    switch ((fc_x86_form)row->form) {
    case X86_STORE: operands = text("%s, %s", last, x); break;
    case X86_NARROW: operands = text("%s, %s", vector(p->result, part), x); break;
    case X86_COMPARE:
        if (evex) after = text("; vpmovm2%c %s, k1", "bwdq"[fc_bit_number(row->detail)], result);
        operands = text("%s, %s, %s", evex ? "k1" : result, x, last);
        break;
    case X86_BINARY: operands = text("%s, %s, %s", result, x, last); break;
    case X86_TERNARY: operands = text("%s, %s, %s", result, y, last); break;
    case X86_BLEND: operands = text("%s, %s, %s, %s", result, y, last, x); break;
    default: break;
    }
    if (row->has_immediate && row->form != X86_BLEND)
        operands = text("%s, %d", operands, p->operation.immediate);
    const char *name = mnemonics[p->operation.code];
    fc_x86_encode(&builder, p);
    list("%s%s %.*s %s%s", evex ? "{evex}" : "", p->operation.code == X86_vmovups ? " {load}" : "",
         (int)strcspn(name, "_"), name, operands, after);
}

static void list_operation(fc_operation operation) {
    static const int offsets[] = {0, 1, -16, 64, 127, 128, -128, 2032, 2048, 8128, 8192, -8256};
    fc_traits traits = fc_x86_traits(&operation);
    int registers = __builtin_popcount(builder.target->registers);
    /* Every register comes up in every position, beside changing neighbours. */
    for (int reg = 0; reg < registers; reg++) {
        fc_placed placed = {
            operation,
            reg,
            {(5 * reg + 3) % registers, (7 * reg + 9) % registers, (11 * reg + 6) % registers},
            {FC_NOWHERE, 0}};
        if (!traits.needs_memory) list_placed(&placed);
        for (int base = FC_IN_CODE; traits.memory_bytes && base <= FC_CURSOR_REGISTERS; base++) {
            placed.memory = (fc_address){base, offsets[(reg + base + 3) % COUNT_OF(offsets)]};
            if (base != FC_NOWHERE && (reg < COUNT_OF(offsets) || reg % 13 == base))
                list_placed(&placed);
        }
    }
}

static bool has_size(fc_x86_code code, int bytes) {
    const fc_x86_row *row = &fc_x86_rows[code];
    bool is_broadcast = code >= X86_vpbroadcastb && code <= X86_vpbroadcastq;
    if (row->memory == 32) return bytes > 32;
    if (row->memory == 16 || code == X86_vpermd) return bytes > 16;
    return row->memory <= 0 || is_broadcast || bytes == 16;
}

static void list_scalars(int r, const char *name) {
    static const int words[] = {0, 8, 120, 128, 800},
                     numbers[] = {0, -1, 127, 128, -128, -129, 4096};
    for (int i = 0; i < COUNT_OF(words); i++) {
        fc_x86_control(&builder, FC_READ_FRAME, r, words[i]);
        fc_x86_control(&builder, FC_WRITE_FRAME, r, words[i]);
        fc_x86_control(&builder, FC_ADD_FRAME, r, words[i]);
        const char *word = text("[rdi+%d]", words[i]);
        list("mov %s, %s; mov %s, %s; add %s, %s", name, word, word, name, name, word);
    }
    for (int i = 0; i < COUNT_OF(numbers); i++) {
        fc_x86_control(&builder, FC_ADD_NUMBER, r, numbers[i]);
        fc_x86_control(&builder, FC_SCALE_COUNTER, r, numbers[i]);
        fc_x86_control(&builder, FC_ADD_SPARE, r, 0);
        list("add %s, %d; imul %s, rsi, %d; {load} add %s, rax", name, numbers[i], name, numbers[i],
             name);
    }
}

static void list_control(void) {
    static const char *const branches[] = {"jmp", "jl", "jge", "je", "jg"};
    for (int r = FC_SPARE; r < FC_CURSOR_REGISTERS; r++) {
        list_scalars(r, r == FC_SPARE ? "rax" : r == FC_COUNTER ? "rsi" : cursors[r]);
    }
    for (int r = 0; r <= FC_CURSOR_REGISTERS; r++) {
        fc_x86_encode(&builder, &(fc_placed){{.code = X86_PREFETCH}, .memory = {r, 4096}});
        list("prefetcht1 [%s+4096]", cursors[r]);
    }
    for (int i = 0; i < 2 * COUNT_OF(branches); i++) {
        fc_x86_control(&builder, (fc_control)(FC_JUMP + i / 2), 0, i % 2 ? -300 : 20);
        list("{disp32} %s HERE%+d", branches[i / 2], i % 2 ? -300 : 20);
    }
    /* The registers that the System V convention has a function keep. */
    static const char *const kept[] = {"rbx", "r12", "r13", "r14", "r15"};
    const char *saves = "", *restores = "";
    for (int count = 0; count <= COUNT_OF(kept); count++) {
        fc_x86_control(&builder, FC_ENTER, 0, 6 + count);
        fc_x86_control(&builder, FC_FENCE, 0, 0);
        fc_x86_control(&builder, FC_LEAVE, 0, 6 + count);
        list("endbr64; %s sfence; %s vzeroupper; ret", saves, restores);
        if (count == COUNT_OF(kept)) break;
        int offset = (int)offsetof(fc_loop_frame, saved_registers) + 8 * count;
        saves = text("%s mov [rdi+%d], %s;", saves, offset, kept[count]);
        restores = text("%s mov %s, [rdi+%d];", restores, kept[count], offset);
    }
}

static void list_listed_loads(void) {
    int registers = __builtin_popcount(builder.target->registers);
    for (int i = 0; i < 8 * FC_CURSOR_REGISTERS * (FC_CURSOR_REGISTERS + 1); i++) {
        int size = 4 << i % 2, index_size = 1 << i / 2 % 4, table = i / 8 % FC_CURSOR_REGISTERS;
        fc_placed load = {
            {X86_LOAD_LISTED, (uint8_t)size, .immediate = fc_listed(table, index_size)},
            i / 3 % registers,
            .memory = {i / 8 / FC_CURSOR_REGISTERS, i % 5 * 40}};
        fc_x86_encode(&builder, &load);
        list("%s %cax, %s; %s vmovs%c xmm%d, [%s+rax*%d]", index_size < 4 ? "movzx" : "mov",
             index_size < 8 ? 'e' : 'r', memory(load.memory, index_size),
             fc_x86_is_evex(&builder) ? "{evex}" : "", size == 4 ? 's' : 'd', load.result,
             cursors[table], size);
    }
}

void list_x86(const fc_target *target) {
    fc_builder_start(&builder, target);
    for (fc_x86_code code = X86_NONE + 1; code < X86_PREFETCH; code++) {
        const fc_x86_row *row = &fc_x86_rows[code];
        if (row->form == X86_FROM_MASK ||
            !(row->sets & (target == &fc_avx2_target ? X86_AVX2 : X86_AVX512)))
            continue;
        for (int bytes = 16; bytes <= target->vector_bytes; bytes *= 2) {
            if (has_size(code, bytes))
                list_operation((fc_operation){(uint16_t)code, (uint8_t)bytes, .immediate = 1});
        }
    }
    list_listed_loads();
    list_control();
}
