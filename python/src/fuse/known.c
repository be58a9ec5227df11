/* The table of known functions. */
#include "known.h"

/* From the address of a callable, or the name of a method of arrays, to a capsule. An address,
 * since hashing an unknown object could run the user's code. Nothing is ever removed. */
static PyObject *table;

static known_function *look_up(PyObject *key) {
    PyObject *capsule = key && table ? PyDict_GetItemWithError(table, key) : NULL;
    return capsule ? PyCapsule_GetPointer(capsule, NULL) : NULL;
}

const known_function *function_at(PyObject *callable) {
    PyObject *key = PyLong_FromVoidPtr(callable);
    known_function *known = look_up(key);
    Py_XDECREF(key);
    return known;
}

bool is_known_function(PyObject *callable) { return function_at(callable) != NULL; }

const known_function *method_named(PyObject *name) { return look_up(name); }

const known_function *ufunc_method(PyObject *ufunc, bool is_outer) {
    const known_function *known = function_at(ufunc);
    return !known ? NULL : is_outer ? known->outer : known->accumulate;
}

static int code_of(form kind, const char *name) {
    if (kind == FORM_FULL_LIKE) return name[0] == '1';
    if (kind != FORM_REDUCTION) return fc_op_named(name);
    fc_reduction reduction = FC_SUM;
    while (fc_reduction_name(reduction) && strcmp(fc_reduction_name(reduction), name) != 0)
        reduction++;
    return (int)reduction;
}

PyObject *add_known_function(PyObject *module, PyObject *args) {
    LOCK_UNTIL_RETURN();
    (void)module;
    PyObject *key = NULL;
    known_function added = {0};
    int kind = 0;
    const char *name = NULL;
    if (!PyArg_ParseTuple(args, "OOisSO!", &key, &added.callable, &kind, &name, &added.positional,
                          &PyDict_Type, &added.keywords))
        return NULL;
    added.form = (form)kind;
    added.name = name;
    added.code = code_of(added.form, name);
    if (!table) table = PyDict_New();
    known_function *known = table ? PyMem_Malloc(sizeof *known) : NULL;
    if (!known) return PyErr_NoMemory();
    *known = added;
    Py_INCREF(args); /* for ever, like the function itself */
    /* `np.add.outer` is a new object each time, so it is listed under its ufunc. */
    known_function *ufunc =
        added.form == FORM_OUTER || strstr(name, ".accumulate") ? look_up(key) : NULL;
    if (ufunc) {
        *(added.form == FORM_OUTER ? &ufunc->outer : &ufunc->accumulate) = known;
        return Py_NewRef(Py_None);
    }
    PyObject *capsule = PyCapsule_New(known, NULL, NULL);
    int status = capsule ? PyDict_SetItem(table, key, capsule) : -1;
    Py_XDECREF(capsule);
    return status < 0 ? NULL : Py_NewRef(Py_None);
}
