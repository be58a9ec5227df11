/* MicroPython as a native module sees it, in version 6.3 of the .mpy format: a table of functions,
 * and the layout of a type. Any other version refuses the file when it is imported.
 *
 * The module's image is never written to. What changes lies in `state`, which the loader allocates,
 * and the image reaches that and the tables only through words that the loader fills in. */
#include "runtime.h"

#include <string.h>

/* The positions in MicroPython's mp_fun_table. */
enum {
    NONE = 0,
    FALSE = 1,
    TRUE = 2,
    FROM_OBJECT = 3,
    TO_OBJECT = 4,
    SWAP_GLOBALS = 5,
    LOAD_GLOBAL = 7,
    LOAD_ATTRIBUTE = 9,
    STORE_GLOBAL = 13,
    SUBSCRIPT = 15,
    IS_TRUE = 16,
    BINARY = 18,
    NEW_TUPLE = 19,
    NEW_LIST = 20,
    APPEND = 24,
    MAKE_FUNCTION = 26,
    CALL = 27,
    RAISE = 34,
    REALLOCATE = 52,
    TYPE_OF = 56,
    NEW_STRING = 57,
    BYTEARRAY_OVER = 59,
    NEW_FLOAT = 60,
    TO_FLOAT = 62,
    GET_BUFFER = 65
};
/* What FROM_OBJECT and TO_OBJECT convert. */
enum { AS_INT = 2, AS_UNSIGNED = 3, AS_INTERNED = 8 };

enum {
    MAKE_NEW,
    PRINT,
    CALL_SLOT,
    UNARY,
    BINARY_SLOT,
    ATTRIBUTE,
    SUBSCRIPT_SLOT,
    ITERATE,
    BUFFER,
    SLOTS = 12
};

typedef void slot(void);

typedef struct type {
    const void *own_type;
    uint16_t flags, name;
    uint8_t slot_numbers[SLOTS]; /* counting from 1 */
    slot *slots[BUFFER + 1];
} type;

typedef struct module_state {
    type types[OWN_TYPES];
    object checkpoint;
    int error_number;
} module_state;

/* link.py gives these their addresses, and reads the size. */
extern void *const runtime_table[];
extern const uint16_t interned_names[];
extern module_state zeroed_state;
const uint32_t state_size = sizeof(module_state);

typedef struct addresses {
    void *const *table;
    const uint16_t *names;
    module_state *state;
} addresses;

/* Hidden from the optimiser, which would turn these words into distances from the code. */
static const addresses *loaded(void) {
    static const addresses words = {runtime_table, interned_names, &zeroed_state};
    const addresses *hidden = &words;
    __asm__("" : "+r"(hidden));
    return hidden;
}

#define ENTRY(index, result, ...) ((result(*)(__VA_ARGS__))(uintptr_t)loaded()->table[index])

/* The file's own name comes first. */
static size_t interned(name text) { return loaded()->names[1 + text]; }

const void *py_own_type(own_type which) { return &loaded()->state->types[which]; }
const void *py_type(object x) { return ENTRY(TYPE_OF, const void *, object)(x); }
bool py_type_is_named(object x, name text) {
    return ((const type *)py_type(x))->name == interned(text);
}

object py_none(void) { return loaded()->table[NONE]; }
object py_bool(bool value) { return loaded()->table[value ? TRUE : FALSE]; }
object py_int(intptr_t value) { return ENTRY(TO_OBJECT, object, intptr_t, size_t)(value, AS_INT); }
object py_float(float value) { return ENTRY(NEW_FLOAT, object, float)(value); }
object py_string(const char *text, size_t length) {
    return ENTRY(NEW_STRING, object, const char *, size_t)(text, length);
}
object py_interned(size_t number) {
    return ENTRY(TO_OBJECT, object, size_t, size_t)(number, AS_INTERNED);
}
object py_tuple(size_t count, const object *items) {
    return ENTRY(NEW_TUPLE, object, size_t, const object *)(count, items);
}
object py_list(void) { return ENTRY(NEW_LIST, object, size_t, object *)(0, NULL); }
object py_bytearray_over(void *memory, size_t bytes) {
    return ENTRY(BYTEARRAY_OVER, object, size_t, void *)(bytes, memory);
}

uintptr_t py_low_bits(object integer) {
    return ENTRY(FROM_OBJECT, uintptr_t, object, size_t)(integer, AS_UNSIGNED);
}
float py_to_float(object number) { return ENTRY(TO_FLOAT, float, object)(number); }
bool py_is_true(object x) { return ENTRY(IS_TRUE, bool, object)(x); }
bool py_get_buffer(object x, py_buffer *buffer, bool writable) {
    return ENTRY(GET_BUFFER, bool, object, py_buffer *, size_t)(x, buffer, writable ? 3 : 1);
}

object py_global(name global) { return ENTRY(LOAD_GLOBAL, object, size_t)(interned(global)); }
object py_attribute(object x, name attribute) {
    return ENTRY(LOAD_ATTRIBUTE, object, object, size_t)(x, interned(attribute));
}
object py_item(object x, object index) {
    return ENTRY(SUBSCRIPT, object, object, object, object)(x, index, PY_READ);
}
object py_binary(int op, object x, object y) {
    return ENTRY(BINARY, object, int, object, object)(op, x, y);
}
object py_call(object callee, size_t count, const object *items) {
    return ENTRY(CALL, object, object, size_t, const object *)(callee, count, items);
}
void py_append(object list, object item) { ENTRY(APPEND, object, object, object)(list, item); }

void py_throw(object exception) {
    ENTRY(RAISE, void, object)(exception);
    __builtin_unreachable();
}

void *py_allocate(size_t bytes) {
    return ENTRY(REALLOCATE, void *, void *, size_t, bool)(NULL, bytes, false);
}
void py_free(void *memory) { ENTRY(REALLOCATE, void *, void *, size_t, bool)(memory, 0, false); }

/* The table has no entry for this, but the interpreter does it at every jump. */
void py_handle_pending(void) { py_call(loaded()->state->checkpoint, 0, NULL); }

/* ---- Importing ---- */

typedef struct module_context {
    const void *type;
    object globals;
} module_context;

/* A function of bytecode that jumps to its next instruction and returns None. */
static object new_checkpoint(const module_context *context) {
    enum { BYTECODE = 2, JUMP = 0x42, NO_DISTANCE = 0x40, LOAD_NONE = 0x51, RETURN = 0x63 };
    static const uint8_t code[] = {0, 2, 0, JUMP, NO_DISTANCE, LOAD_NONE, RETURN};
    const struct {
        uint8_t zeros[2], kind, is_generator;
        const void *code, *children;
    } raw = {.kind = BYTECODE, .code = code};
    return ENTRY(MAKE_FUNCTION, object, const void *, const void *, const void *)(&raw, context,
                                                                                  NULL);
}

static void make_type(own_type which, name text, uint16_t flags, slot *const *slots) {
    type *t = &loaded()->state->types[which];
    *t = (type){py_type((object)py_type(py_none())), flags, (uint16_t)interned(text), {0}, {0}};
    for (int i = 0; i <= BUFFER; i++) {
        t->slots[i] = slots[i];
        t->slot_numbers[i] = slots[i] ? (uint8_t)(i + 1) : 0;
    }
}

static void add_function(name text, function_body *body) {
    function *f = py_allocate(sizeof *f);
    if (!f) py_throw(py_global(NAME_MemoryError));
    *f = (function){.type = py_own_type(TYPE_FUNCTION), .body = body};
    ENTRY(STORE_GLOBAL, void, size_t, object)(interned(text), f);
}

/* The loader calls the first byte of the image, as a function whose context is the module's. */
__attribute__((section(".entry"))) object import_module(const void *const *self) {
    enum { OWN_EQUALITY = 0x1c };
    static slot *const slots[OWN_TYPES][BUFFER + 1] = {
        [TYPE_FUNCTION] = {[CALL_SLOT] = (slot *)function_call},
        [TYPE_STEP] = {[CALL_SLOT] = (slot *)step_call},
        [TYPE_ARRAY] = {[PRINT] = (slot *)array_print,
                        [UNARY] = (slot *)array_unary,
                        [ATTRIBUTE] = (slot *)array_attribute,
                        [SUBSCRIPT_SLOT] = (slot *)array_subscript,
                        [BUFFER] = (slot *)array_buffer},
        [TYPE_LAZY] = {[PRINT] = (slot *)lazy_print,
                       [UNARY] = (slot *)lazy_unary,
                       [BINARY_SLOT] = (slot *)lazy_binary,
                       [ATTRIBUTE] = (slot *)lazy_attribute,
                       [SUBSCRIPT_SLOT] = (slot *)lazy_subscript}};
    static const uint8_t names[] = {NAME_Function, NAME_Array, NAME_Lazy, NAME_Step};
    for (own_type t = 0; t < OWN_TYPES; t++)
        make_type(t, names[t], t == TYPE_LAZY ? OWN_EQUALITY : 0, slots[t]);

    const module_context *context = self[1];
    loaded()->state->checkpoint = new_checkpoint(context);
    object callers = ENTRY(SWAP_GLOBALS, object, object)(context->globals);
#define ADD_FUNCTION(text) add_function(NAME_##text, module_##text);
    EACH_FUNCTION(ADD_FUNCTION)
    ENTRY(SWAP_GLOBALS, object, object)(callers);
    return py_none();
}

/* ---- What libc's functions would otherwise bring writable data for ---- */

/* NOLINTBEGIN(bugprone-reserved-identifier) */
#ifdef __arm__
__attribute__((used)) const int __fdlib_version = -1; /* plain IEEE results, with no handler */
__attribute__((used)) int *__errno(void) { return &loaded()->state->error_number; }
#else
__attribute__((used)) _Noreturn void __stack_chk_fail(void) { __builtin_trap(); }
#endif
/* NOLINTEND(bugprone-reserved-identifier) */
