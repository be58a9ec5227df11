/* Sparse vectors and matrices, over your own index and value arrays.
 *
 * A tree that maps zeros to zero materializes as a sparse array, in time and memory that follow the
 * stored entries. Any other tree, and any of rank 3 or more, gives a dense array. Either way the
 * values equal those of the dense computation: a NaN in a dense factor makes the result dense.
 *
 * Reductions of a tree that maps zeros to zero follow the stored entries too, and give a dense
 * array. Prepared plans visit every element. Memory that follows the entries does not count against
 * the memory cap. A sparse array cannot be assigned to.
 */
#ifndef FUSECAST_SPARSE_H
#define FUSECAST_SPARSE_H

#include "fusecast/array.h"

FC_BEGIN_DECLS

typedef enum fc_sparse_format {
    FC_SPARSE_VECTOR = 0,
    FC_SPARSE_CSR = 1, /* compressed rows */
    FC_SPARSE_CSC = 2  /* compressed columns */
} fc_sparse_format;

/* SciPy's layouts. The three arrays are contiguous, aligned and in this machine's byte order. */
typedef struct fc_sparse {
    size_t size; /* sizeof(fc_sparse) */
    fc_sparse_format format;
    fc_dtype dtype;
    fc_dtype index_dtype; /* FC_INT32 or FC_INT64, for both `starts` and `indices` */
    fc_shape shape;
    ptrdiff_t count;     /* of the stored entries */
    const void *starts;  /* SciPy's `indptr`, from 0 to `count`; a vector has none */
    const void *indices; /* in any order; the values of equal ones are summed */
    const void *values;
} fc_sparse;

/* Checks the indices and borrows the three arrays, which must outlive the result. The values may
 * change between evaluations; the indices may not. Unsorted indices cost 16 bytes an entry. */
FC_API fc_array *fc_sparse_wrap(const fc_context *context, const fc_sparse *sparse,
                                fc_error *error);

/* NULL unless the array is sparse. A result of evaluation has sorted, distinct indices and stores
 * no zero. It is CSC if its leftmost sparse matrix is compressed by columns, and otherwise CSR. */
FC_API const fc_sparse *fc_sparse_of(const fc_array *array);

FC_END_DECLS

#endif
