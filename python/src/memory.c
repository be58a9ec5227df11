/* Results are ordinary ndarrays that own their data. A NumPy memory handler takes that data from
 * the library's allocator, which puts large blocks on huge pages. */
#include "binding.h"

enum { ALIGNMENT = 64, TRACED_BYTES = 1 << 20 };

/* Stands just before the data, because NumPy does not say how large a block was. */
typedef struct header {
    void *block;
    size_t bytes;
} header;

/* Aligning within a plain block is much quicker than asking the C library for an aligned one. */
static size_t block_size(size_t bytes) { return bytes + ALIGNMENT; }

static void *allocate(void *unused, size_t bytes) {
    (void)unused;
    if (bytes > PTRDIFF_MAX - ALIGNMENT) return NULL;
    char *block = take_block(block_size(bytes));
    if (!block) return NULL;
    void *data = block + (ALIGNMENT - ((uintptr_t)block % ALIGNMENT));
    ((header *)data)[-1] = (header){block, bytes};
    return data;
}

static void release(void *unused, void *data, size_t guessed_bytes) {
    (void)unused, (void)guessed_bytes;
    if (!data) return;
    header found = ((header *)data)[-1];
    give_back_block(found.block, block_size(found.bytes));
}

static void *allocate_zeroed(void *unused, size_t count, size_t item_size) {
    size_t bytes = 0;
    void *data = __builtin_mul_overflow(count, item_size, &bytes) ? NULL : allocate(unused, bytes);
    return data ? memset(data, 0, bytes) : NULL;
}

static void *reallocate(void *unused, void *data, size_t bytes) {
    void *moved = allocate(unused, bytes);
    if (moved && data) {
        size_t before = ((header *)data)[-1].bytes;
        memcpy(moved, data, before < bytes ? before : bytes);
        release(unused, data, before);
    }
    return moved;
}

static PyObject *handler_capsule;

bool init_memory(void) {
    static PyDataMem_Handler handler = {
        "fusecast", 1, {NULL, allocate, allocate_zeroed, reallocate, release}};
    handler_capsule = PyCapsule_New(&handler, "mem_handler", NULL);
    return handler_capsule != NULL;
}

/* NumPy allocates by our handler, and so tells tracemalloc. Setting it twice takes some time. */
static PyObject *new_traced_array(fc_dtype dtype, fc_shape shape, const ptrdiff_t *strides) {
    PyObject *usual = PyDataMem_SetHandler(handler_capsule);
    if (!usual) return NULL;
    PyObject *array = PyArray_NewFromDescr(&PyArray_Type, dtype_to_numpy(dtype), shape.rank,
                                           shape.lengths, strides, NULL, 0, NULL);
    if (!array) PyErr_Clear();
    PyObject *ours = PyDataMem_SetHandler(usual);
    if (!ours) Py_CLEAR(array);
    Py_XDECREF(ours);
    Py_DECREF(usual);
    return array;
}

static PyObject *new_small_array(fc_dtype dtype, fc_shape shape, const ptrdiff_t *strides,
                                 size_t bytes) {
    void *data = allocate(NULL, bytes);
    if (!data) return NULL;
    PyObject *array = PyArray_NewFromDescr(&PyArray_Type, dtype_to_numpy(dtype), shape.rank,
                                           shape.lengths, strides, data, NPY_ARRAY_WRITEABLE, NULL);
    if (!array) {
        release(NULL, data, bytes);
        return NULL;
    }
    ((PyArrayObject_fields *)array)->mem_handler = Py_NewRef(handler_capsule);
    PyArray_ENABLEFLAGS((PyArrayObject *)array, NPY_ARRAY_OWNDATA);
    return array;
}

PyObject *new_array(fc_dtype dtype, fc_shape shape, const ptrdiff_t *strides) {
    size_t bytes = 0;
    bool large = __builtin_mul_overflow(fc_shape_size(shape), fc_dtype_size(dtype), &bytes) ||
                 bytes >= TRACED_BYTES;
    PyObject *array = large ? new_traced_array(dtype, shape, strides)
                            : new_small_array(dtype, shape, strides, bytes);
    if (array || PyErr_Occurred()) return array;
    char text[256];
    return PyErr_Format(PyExc_MemoryError, "no memory for a %s result of shape %s",
                        fc_dtype_name(dtype), fc_shape_text(shape, text, sizeof text));
}
