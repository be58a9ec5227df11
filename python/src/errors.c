/* The library's errors as the exceptions that NumPy raises for the same faults. */
#include "binding.h"

static PyObject *axis_error_type(void) {
    PyObject *exceptions = PyImport_ImportModule("numpy.exceptions");
    if (!exceptions) return NULL;
    PyObject *type = PyObject_GetAttrString(exceptions, "AxisError");
    Py_DECREF(exceptions);
    return type;
}

static PyObject *exception_type(fc_status status) {
    switch (status) {
    case FC_ERROR_SHAPE:
    case FC_ERROR_VALUE:
    case FC_ERROR_LIMIT: return Py_NewRef(PyExc_ValueError);
    case FC_ERROR_TYPE:
    case FC_ERROR_STYLE:
    case FC_ERROR_UNSUPPORTED: return Py_NewRef(PyExc_TypeError);
    case FC_ERROR_OVERFLOW: return Py_NewRef(PyExc_OverflowError);
    case FC_ERROR_ZERO_DIVISION: return Py_NewRef(PyExc_ZeroDivisionError);
    case FC_ERROR_INDEX: return Py_NewRef(PyExc_IndexError);
    case FC_ERROR_AXIS: return axis_error_type();
    case FC_ERROR_SYNTAX: return Py_NewRef(PyExc_SyntaxError);
    case FC_ERROR_NAME: return Py_NewRef(PyExc_NameError);
    case FC_ERROR_MEMORY: return Py_NewRef(PyExc_MemoryError);
    default: return Py_NewRef(PyExc_RuntimeError);
    }
}

PyObject *raise_error(const fc_error *error) {
    if (PyErr_Occurred()) return NULL;
    PyObject *type = exception_type(error->status);
    if (!type) return NULL;
    PyErr_Format(type, "%s", error->message);
    Py_DECREF(type);
    return NULL;
}

bool check_tree(const fc_expr *tree) {
    fc_error error;
    if (fc_expr_status(tree, &error) == FC_OK) return true;
    raise_error(&error);
    return false;
}
