/* What the binding needs of MicroPython. native/ gets it from the table that a native module is
 * given, and builtin/ from the firmware that it is linked into. Any of these may raise, which
 * unwinds by a long jump: all our memory is the collector's, so nothing is lost. */
#ifndef FUSECAST_MICROPYTHON_RUNTIME_H
#define FUSECAST_MICROPYTHON_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In a firmware the binding is compiled as one file, and its names stay out of everyone's way. */
#ifndef SHARED
#define SHARED
#endif

typedef void *object;

/* The interned strings that we use. native/link.py reads this list too. */
// clang-format off
#define EACH_NAME(X) \
    X(Array) X(Ellipsis) X(Function) X(IndexError) X(Lazy) X(MemoryError) X(NameError) \
    X(NotImplementedError) X(OverflowError) X(RuntimeError) X(Step) X(SyntaxError) X(TypeError) \
    X(ValueError) X(ZeroDivisionError) X(__getattr__) X(bool) X(evaluate) X(float) X(get) \
    X(globals) X(int) X(lazy) X(len) X(list) X(ndarray) X(prepare) X(shape) X(slice) X(start) \
    X(step) X(stop) X(str) X(strides) X(tuple) X(view) X(AttributeError)
// clang-format on

typedef enum name {
#define DECLARE_NAME(text) NAME_##text,
    EACH_NAME(DECLARE_NAME)
#undef DECLARE_NAME
} name;

/* MicroPython's numbers for operators, which its compiled code also depends on. */
enum { PY_POSITIVE, PY_NEGATIVE, PY_INVERT, PY_BOOL = 4, PY_LEN, PY_ABS = 7 };
enum { PY_EQUAL = 2, PY_COMPARISONS = 6, PY_ARITHMETIC = 22, PY_RSHIFT = 26, PY_REVERSED = 37 };

/* What a subscript gets for its value when it is read. */
#define PY_READ ((object)4)

typedef struct py_buffer {
    void *data;
    size_t bytes;
    int typecode;
} py_buffer;

typedef struct py_printer {
    void *data;
    void (*write)(void *data, const char *text, size_t length);
} py_printer;

typedef enum own_type { TYPE_FUNCTION, TYPE_ARRAY, TYPE_LAZY, TYPE_STEP, OWN_TYPES } own_type;

SHARED const void *py_own_type(own_type which);
SHARED const void *py_type(object x);
SHARED bool py_type_is_named(object x, name type);

SHARED object py_none(void);
SHARED object py_bool(bool value);
SHARED object py_int(intptr_t value);
SHARED object py_float(float value);
SHARED object py_string(const char *text, size_t length);
SHARED object py_interned(size_t number);
SHARED object py_tuple(size_t count, const object *items);
SHARED object py_list(void);
/* `memory` must be a whole block of py_allocate, which the bytearray keeps alive. */
SHARED object py_bytearray_over(void *memory, size_t bytes);

SHARED uintptr_t py_low_bits(object integer);
SHARED float py_to_float(object number);
SHARED bool py_is_true(object x);
SHARED bool py_get_buffer(object x, py_buffer *buffer, bool writable);

SHARED object py_global(name global);
SHARED object py_attribute(object x, name attribute);
SHARED object py_item(object x, object index);
SHARED object py_binary(int op, object x, object y);
SHARED object py_call(object callee, size_t count, const object *items);
SHARED void py_append(object list, object item);
SHARED _Noreturn void py_throw(object exception);

/* NULL if the heap is full. Only a pointer to a block's very start keeps it alive. */
SHARED void *py_allocate(size_t bytes);
SHARED void py_free(void *memory);

/* Runs scheduled callbacks, and raises KeyboardInterrupt after Ctrl-C. */
SHARED void py_handle_pending(void);

/* ---- What the binding gives in turn: the slots of its types, and the module's functions ---- */

/* Keyword arguments follow the others, each as its name and then its value. */
typedef struct arguments {
    size_t count, keyword_count;
    const object *items;
} arguments;

typedef struct function function;
typedef object function_body(const function *self, arguments given);

struct function {
    const void *type;
    function_body *body;
    object owner; /* of a method */
    int detail;
};

#define EACH_FUNCTION(X) X(view) X(lazy) X(evaluate) X(prepare) X(__getattr__)
#define DECLARE_FUNCTION(text) SHARED function_body module_##text;
EACH_FUNCTION(DECLARE_FUNCTION)
#undef DECLARE_FUNCTION

SHARED object function_call(object self, size_t count, size_t keyword_count, const object *items);
SHARED object step_call(object self, size_t count, size_t keyword_count, const object *items);

SHARED void array_print(const py_printer *out, object self, int kind);
SHARED object array_unary(int op, object self);
SHARED void array_attribute(object self, size_t interned, object *result);
SHARED object array_subscript(object self, object index, object value);
SHARED intptr_t array_buffer(object self, py_buffer *buffer, uintptr_t flags);

SHARED void lazy_print(const py_printer *printer, object self, int kind);
SHARED object lazy_unary(int op, object self);
SHARED object lazy_binary(int op, object self, object other);
SHARED void lazy_attribute(object self, size_t interned, object *result);
SHARED object lazy_subscript(object self, object index, object value);

#endif
