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
    case FC_ERROR_IO: return Py_NewRef(PyExc_OSError);
    default: return Py_NewRef(PyExc_RuntimeError);
    }
}

/* After a failure over stores, the message's last line. Else its end. */
static const char *account_of_writes(const char *message) {
    const char *line = strrchr(message, '\n');
    return line && strstr(line, " elements had been written") ? line : strchr(message, '\0');
}

static void add_note(const char *note) {
    PyObject *type = NULL;
    PyObject *value = NULL;
    PyObject *traceback = NULL;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    Py_XDECREF(PyObject_CallMethod(value, "add_note", "s", note));
    PyErr_Restore(type, value, traceback);
}

PyObject *raise_error(const fc_error *error) {
    const char *account = account_of_writes(error->message);
    PyObject *type = PyErr_Occurred() ? NULL : exception_type(error->status);
    if (type) {
        fc_error cause = *error;
        cause.message[account - error->message] = '\0';
        PyErr_Format(type, "%s", cause.message);
        Py_DECREF(type);
    }
    if (*account) add_note(account + 1);
    return NULL;
}

bool check_tree(const fc_expr *tree) {
    fc_error error;
    if (fc_expr_status(tree, &error) == FC_OK) return true;
    raise_error(&error);
    return false;
}
