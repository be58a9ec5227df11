/* The module as part of a firmware: the whole binding in one file, over MicroPython's own headers.
 */
#include "py/gc.h"
#include "py/obj.h"
#include "py/runtime.h"

/* clang-format off */
#define SHARED static
#include "../fusecast_config.h"
/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "../array.c"
#include "../evaluate.c"
#include "../lazy.c"
#include "../operands.c"
#include "../print.c"
#include "../session.c"
#include "../values.c"
/* NOLINTEND(bugprone-suspicious-include) */
/* clang-format on */

static qstr interned(name text) {
#define INTERNED(text) MP_QSTR_##text,
    static const uint16_t names[] = {EACH_NAME(INTERNED)};
    return names[text];
}

/* Our slots have MicroPython's signatures, in types of our own. */
static MP_DEFINE_CONST_OBJ_TYPE(function_type, MP_QSTR_Function, MP_TYPE_FLAG_NONE, call,
                                function_call);
static MP_DEFINE_CONST_OBJ_TYPE(step_type, MP_QSTR_Step, MP_TYPE_FLAG_NONE, call, step_call);
static MP_DEFINE_CONST_OBJ_TYPE(array_type, MP_QSTR_Array, MP_TYPE_FLAG_NONE, print, array_print,
                                unary_op, array_unary, attr, array_attribute, subscr,
                                array_subscript, buffer, array_buffer);
static MP_DEFINE_CONST_OBJ_TYPE(lazy_type, MP_QSTR_Lazy,
                                MP_TYPE_FLAG_EQ_NOT_REFLEXIVE | MP_TYPE_FLAG_EQ_CHECKS_OTHER_TYPE |
                                    MP_TYPE_FLAG_EQ_HAS_NEQ_TEST,
                                print, lazy_print, unary_op, lazy_unary, binary_op, lazy_binary,
                                attr, lazy_attribute, subscr, lazy_subscript);

_Static_assert((int)PY_ABS == MP_UNARY_OP_ABS && (int)PY_ARITHMETIC == MP_BINARY_OP_OR &&
                   (int)PY_REVERSED == MP_BINARY_OP_REVERSE_OR &&
                   sizeof(object) == sizeof(mp_obj_t),
               "this MicroPython numbers its operators, or represents its objects, in another way");

const void *py_own_type(own_type which) {
    static const mp_obj_type_t *const types[] = {&function_type, &array_type, &lazy_type,
                                                 &step_type};
    return types[which];
}

const void *py_type(object x) { return mp_obj_get_type(x); }
bool py_type_is_named(object x, name text) { return mp_obj_get_type(x)->name == interned(text); }

object py_none(void) { return mp_const_none; }
object py_bool(bool value) { return mp_obj_new_bool(value); }
object py_int(intptr_t value) { return mp_obj_new_int(value); }
object py_float(float value) { return mp_obj_new_float_from_f(value); }
object py_string(const char *text, size_t length) { return mp_obj_new_str(text, length); }
object py_interned(size_t number) { return MP_OBJ_NEW_QSTR(number); }
object py_tuple(size_t count, const object *items) { return mp_obj_new_tuple(count, items); }
object py_list(void) { return mp_obj_new_list(0, NULL); }
object py_bytearray_over(void *memory, size_t bytes) {
    return mp_obj_new_bytearray_by_ref(bytes, memory);
}

uintptr_t py_low_bits(object integer) { return (uintptr_t)mp_obj_get_int_truncated(integer); }
float py_to_float(object number) { return mp_obj_get_float_to_f(number); }
bool py_is_true(object x) { return mp_obj_is_true(x); }

bool py_get_buffer(object x, py_buffer *buffer, bool writable) {
    mp_buffer_info_t info;
    if (!mp_get_buffer(x, &info, writable ? MP_BUFFER_RW : MP_BUFFER_READ)) return false;
    *buffer = (py_buffer){info.buf, info.len, info.typecode};
    return true;
}

object py_global(name global) { return mp_load_global(interned(global)); }
object py_attribute(object x, name attribute) { return mp_load_attr(x, interned(attribute)); }
object py_item(object x, object index) { return mp_obj_subscr(x, index, MP_OBJ_SENTINEL); }
object py_binary(int op, object x, object y) { return mp_binary_op((mp_binary_op_t)op, x, y); }
object py_call(object callee, size_t count, const object *items) {
    return mp_call_function_n_kw(callee, count, 0, items);
}
void py_append(object list, object item) { mp_obj_list_append(list, item); }
void py_throw(object exception) { nlr_raise(exception); }

void *py_allocate(size_t bytes) { return gc_alloc(bytes, 0); }
void py_free(void *memory) { gc_free(memory); }
void py_handle_pending(void) { mp_handle_pending(true); }

#define DEFINE_FUNCTION(text)                                                                      \
    static const function text##_function = {&function_type, module_##text, NULL, 0};
EACH_FUNCTION(DEFINE_FUNCTION)

/* Importing looks for this, and would otherwise get the error of __getattr__. */
static mp_obj_t do_nothing(void) { return mp_const_none; }
static MP_DEFINE_CONST_FUN_OBJ_0(init_function, do_nothing);

#define LIST_FUNCTION(text) {MP_ROM_QSTR(MP_QSTR_##text), MP_ROM_PTR(&text##_function)},
static const mp_rom_map_elem_t members[] = {
    {MP_ROM_QSTR(MP_QSTR___name__), MP_ROM_QSTR(MP_QSTR_fusecast)},
    {MP_ROM_QSTR(MP_QSTR___init__), MP_ROM_PTR(&init_function)},
    EACH_FUNCTION(LIST_FUNCTION)};
static MP_DEFINE_CONST_DICT(globals, members);

const mp_obj_module_t fusecast_module = {.base = {&mp_type_module},
                                         .globals = (mp_obj_dict_t *)&globals};
MP_REGISTER_MODULE(MP_QSTR_fusecast, fusecast_module);
