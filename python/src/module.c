/* The module fusecast._core. Like NumPy, it is loaded once in a process. */
#define DEFINE_NUMPY_API
#include "binding.h"

#define FASTCALL(function) (PyCFunction)(void (*)(void))(function), METH_FASTCALL | METH_KEYWORDS
#define EVALUATE_PARAMETERS                                                                        \
    "(formula, local_dict=None, global_dict=None, out=None, order='K', casting='same_kind', *, "   \
    "strict=False, align='trailing', memory_cap=None, element_cap=None, work_cap=None)\n--\n\n"

static const char evaluate_doc[] =
    "evaluate" EVALUATE_PARAMETERS
    "Evaluate a formula in one pass, with NumPy's shapes, dtypes and values.\n\n"
    "Names are looked up in `local_dict` and then `global_dict`, which may be any\n"
    "mappings. Without `local_dict` they come from the caller's scope.\n\n"
    "`out`, `order` and `casting` are those of a ufunc. `strict` refuses the accidental\n"
    "outer product, such as (5,) with (5,1). `align='leading'` pads shapes at the end.\n"
    "`memory_cap` bounds the bytes held beyond the results, and `element_cap` the size\n"
    "of any result or reduced operand. `work_cap` bounds the work, counted in additions;\n"
    "by default it is 1e14.\n\n"
    "Returns the value of the last statement: an array, a NumPy scalar for rank 0,\n"
    "or a tuple of those.";

static const char re_evaluate_doc[] =
    "re_evaluate(local_dict=None, global_dict=None, **options)\n--\n\n"
    "Repeat this thread's last `evaluate` on what its names hold now.\n\n"
    "Options that are not given stay as they were.";

static const char explain_doc[] =
    "explain" EVALUATE_PARAMETERS
    "Say in words how a formula or a lazy tree broadcasts and would run.\n\n"
    "It takes what `evaluate` takes and computes nothing. A formula that would fail is\n"
    "explained up to its fault.";

static PyObject *is_plain_operand(PyObject *module, PyObject *value) {
    (void)module;
    return PyBool_FromLong(is_plain(value));
}

static PyObject *function_named(PyObject *module, PyObject *name) {
    (void)module;
    const char *text = PyUnicode_AsUTF8AndSize(name, NULL);
    if (!text) return NULL;
    fc_op op = fc_op_named(text);
    return op == FC_NO_OP ? Py_NewRef(Py_None) : PyUnicode_FromString(fc_op_name(op));
}

static PyObject *function_arities(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    PyObject *arities = PyDict_New();
    for (fc_op op = FC_ADD; arities && fc_op_name(op); op++) {
        PyObject *arity = PyLong_FromLong(fc_op_arity(op));
        if (!arity || PyDict_SetItemString(arities, fc_op_name(op), arity) < 0) Py_CLEAR(arities);
        Py_XDECREF(arity);
    }
    return arities;
}

static PyMethodDef functions[] = {
    {"evaluate", FASTCALL(evaluate), evaluate_doc},
    {"re_evaluate", FASTCALL(re_evaluate), re_evaluate_doc},
    {"explain", FASTCALL(explain), explain_doc},
    {"validate", FASTCALL(validate),
     "validate" EVALUATE_PARAMETERS
     "Check a formula and its operands, and return None or the exception.\n\nIt computes nothing. "
     "`re_evaluate` may follow, as after `evaluate`."},
    {"get_num_threads", get_num_threads, METH_NOARGS,
     "get_num_threads()\n--\n\nThe most threads that work on one evaluation."},
    {"set_num_threads", set_num_threads, METH_O,
     "set_num_threads(count, /)\n--\n\nSet the most threads that work on one evaluation, and "
     "return the last setting.\n\nNone restores the default."},
    {"set_recycling_limit", set_recycling_limit, METH_O,
     "set_recycling_limit(bytes, /)\n--\n\nSet the size of the largest freed result that is kept "
     "for reuse, release\nthe one that is kept, and return the last setting.\n\n0 keeps none, "
     "and None restores the default of 256 MiB."},
    {"set_main_thread", set_main_thread, METH_O, NULL},
    {"run_formula", run_formula, METH_VARARGS, NULL},
    {"read_formula", read_formula, METH_VARARGS, NULL},
    {"check_names", check_names, METH_VARARGS, NULL},
    {"place_in_formula", place_in_formula, METH_VARARGS, NULL},
    {"materialize_trees", materialize_trees, METH_VARARGS, NULL},
    {"reduce_piece", reduce_piece, METH_VARARGS, NULL},
    {"merge_states", merge_states, METH_VARARGS, NULL},
    {"describe_tree", describe_tree, METH_VARARGS, NULL},
    {"explain_tree", explain_tree, METH_VARARGS, NULL},
    {"tree_text", tree_text, METH_VARARGS, NULL},
    {"broadcast_shapes", broadcast_shapes, METH_VARARGS, NULL},
    {"combine_styles", combine_styles, METH_VARARGS, NULL},
    {"wrap_sparse", wrap_sparse, METH_VARARGS, NULL},
    {"materialize_sparse", materialize_sparse, METH_VARARGS, NULL},
    {"wrap_store", wrap_store, METH_VARARGS, NULL},
    {"materialize_stores", materialize_stores, METH_VARARGS, NULL},
    {"split_tree", split_tree, METH_VARARGS, NULL},
    {"is_plain", is_plain_operand, METH_O, NULL},
    {"routine_names", routine_names, METH_NOARGS, NULL},
    {"function_named", function_named, METH_O, NULL},
    {"function_arities", function_arities, METH_NOARGS, NULL},
    {0}};

static bool add_constants(PyObject *module) {
    return PyModule_AddType(module, formula_type) == 0 &&
           PyModule_AddStringConstant(module, "version", fc_version()) == 0 &&
           PyModule_AddStringConstant(module, "instruction_set", fc_instruction_set()) == 0 &&
           PyModule_AddStringConstant(module, "math_library", fc_math_library()) == 0;
}

#ifdef Py_GIL_DISABLED
PyObject *module_lock;

static bool do_without_gil(PyObject *module) {
    module_lock = Py_NewRef(module);
    return PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED) == 0;
}
#else
#define do_without_gil(module) true
#endif

PyMODINIT_FUNC PyInit__core(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "fusecast._core",
                                     .m_size = -1, .m_methods = functions};
    if (PyArray_ImportNumPyAPI() < 0 || PyUFunc_ImportUFuncAPI() < 0 || !init_options() ||
        !init_evaluations() || !init_memory() || !init_formulas() || !init_scopes() ||
        !init_history())
        return NULL;
    PyObject *module = PyModule_Create(&definition);
    if (module && !(do_without_gil(module) && add_constants(module) && init_fuse(module)))
        Py_CLEAR(module);
    return module;
}
