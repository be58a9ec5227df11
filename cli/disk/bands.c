#include "disk/bands.h"

#include "disk/pager.h"
#include "disk/reads.h"
#include "disk/rewrite.h"
#include "fusecast/tree.h"

/* The windows that one band may touch, over all its operands, and the fewest rows worth taking. */
enum { BAND_WINDOWS = 16, FEWEST_ROWS = 4 };

typedef struct column_reduction {
    const fc_expr *operand;
    fc_reduce_options options;
    bool fortran;
    int axis;       /* that is cut into bands */
    ptrdiff_t rows; /* in a band */
} column_reduction;

static bool is_reduced(const fc_reduce_options *options, int axis) {
    for (int i = 0; i < options->axis_count; i++)
        if (options->axes[i] == axis) return true;
    return options->axes == NULL;
}

static ptrdiff_t reduced_count(const column_reduction *job) {
    fc_shape shape = fc_expr_shape(job->operand);
    ptrdiff_t count = 1;
    for (int axis = 0; axis < shape.rank; axis++)
        if (is_reduced(&job->options, axis)) count *= shape.lengths[axis];
    return count;
}

/* Finds the innermost reduced axis with many columns inside it, if the rows fill several bands. */
static bool choose_bands(column_reduction *job) {
    fc_shape shape = fc_expr_shape(job->operand);
    disk_reads reads = disk_reads_of(job->operand);
    ptrdiff_t row_count = fc_shape_size(shape);
    if (reads.large_leaves == 0 || row_count == 0) return false;
    ptrdiff_t columns = 1;
    ptrdiff_t reduced_rows = reduced_count(job);
    for (int i = 0; i < shape.rank && shape.rank < FC_MAX_RANK; i++) {
        job->axis = job->fortran ? i : shape.rank - 1 - i;
        ptrdiff_t length = shape.lengths[job->axis];
        size_t row_bytes = reads.widest_span / (size_t)row_count + 1;
        if (row_bytes > PAGER_WINDOW) row_bytes = PAGER_WINDOW;
        job->rows = (ptrdiff_t)(BAND_WINDOWS * PAGER_WINDOW / row_bytes / reads.large_leaves);
        if (job->rows < FEWEST_ROWS) job->rows = FEWEST_ROWS;
        if (!is_reduced(&job->options, job->axis)) {
            columns *= length;
        } else if (columns > STRIP_COLUMNS && length > 1 && reduced_rows > 2 * job->rows) {
            if (job->rows > length) job->rows = length;
            return true;
        } else {
            reduced_rows /= length;
        }
        row_count /= length;
    }
    return false;
}

static const fc_expr *slice_along(const fc_expr *x, int axis, ptrdiff_t start, ptrdiff_t stop) {
    fc_index indices[FC_MAX_RANK];
    for (int i = 0; i < axis; i++) indices[i] = FC_WHOLE_AXIS;
    indices[axis] = FC_SLICE(start, stop, 1);
    return fc_slice(x, indices, (size_t)axis + 1);
}

/* One result for each of `count` bands of `rows` rows, from row `start`. */
static const fc_expr *reduce_bands(const column_reduction *job, fc_reduction reduction,
                                   ptrdiff_t start, ptrdiff_t count, ptrdiff_t rows) {
    fc_shape shape = fc_expr_shape(job->operand);
    ptrdiff_t lengths[FC_MAX_RANK];
    for (int axis = 0; axis < shape.rank; axis++)
        lengths[axis + (axis > job->axis)] = shape.lengths[axis];
    lengths[job->axis] = count;
    lengths[job->axis + 1] = rows;
    const fc_expr *bands =
        fc_reshape(slice_along(job->operand, job->axis, start, start + count * rows),
                   (fc_shape){shape.rank + 1, lengths});
    return fc_reduce_axis(reduction, bands, job->axis + 1);
}

/* For a reduction that gives the same when it is applied to its own partial results. */
static const fc_expr *fold(column_reduction job, fc_reduction reduction) {
    job.options.dtype = FC_NO_DTYPE;
    job.options.ddof = 0;
    while (choose_bands(&job)) {
        fc_shape shape = fc_expr_shape(job.operand);
        ptrdiff_t whole = shape.lengths[job.axis] / job.rows;
        ptrdiff_t rest = shape.lengths[job.axis] % job.rows;
        ptrdiff_t lengths[FC_MAX_RANK];
        for (int axis = 0; axis < shape.rank; axis++)
            lengths[axis] = axis == job.axis ? whole + (rest > 0) : shape.lengths[axis];

        const fc_expr *bands = reduce_bands(&job, reduction, 0, whole, job.rows);
        if (fc_expr_status(bands, NULL) != FC_OK) break; /* the engine does without */
        fc_graph *graph = fc_expr_graph(bands);
        const fc_expr *partial =
            new_leaf(graph, fc_expr_dtype(bands), (fc_shape){shape.rank, lengths}, job.fortran);
        fc_error error;
        if (fc_assign(slice_along(partial, job.axis, 0, whole), bands, &error) != FC_OK ||
            (rest > 0 &&
             fc_assign(slice_along(partial, job.axis, whole, whole + 1),
                       reduce_bands(&job, reduction, whole * job.rows, 1, rest), &error) != FC_OK))
            return fc_error_node(graph, &error);
        job.operand = partial;
    }
    return fc_reduce(reduction, job.operand, &job.options);
}

static const fc_expr *average(column_reduction job, int ddof) {
    ptrdiff_t count = reduced_count(&job);
    const fc_expr *divisor = fc_int(fc_expr_graph(job.operand), count > ddof ? count - ddof : 0);
    return fc_divide(fold(job, FC_SUM), divisor);
}

static const fc_expr *variance(column_reduction job) {
    column_reduction centre = job;
    centre.options.keepdims = true;
    const fc_expr *deviation = fc_subtract(job.operand, computed(average(centre, 0), job.fortran));
    job.operand = fc_square(fc_expr_dtype(deviation) == FC_FLOAT64 ? deviation : fc_abs(deviation));
    return average(job, job.options.ddof);
}

const fc_expr *reduce_in_bands(const fc_expr *node, bool fortran) {
    fc_reduction reduction = FC_SUM;
    column_reduction job = {.options = {.size = sizeof job.options}, .fortran = fortran};
    if (!fc_expr_reduction(node, &reduction, &job.options)) return node;
    job.operand = fc_expr_operand(node, 0);
    fc_dtype dtype = fc_expr_dtype(node);
    bool averages = reduction == FC_MEAN || reduction == FC_VAR || reduction == FC_STD;
    bool inexact = dtype >= FC_FLOAT16;
    /* A position cannot be folded again, and a float product can overflow in another order. */
    if (reduction == FC_ARGMIN || reduction == FC_ARGMAX || (reduction == FC_PROD && inexact) ||
        (job.options.dtype && job.options.dtype != dtype) || (averages && !inexact) ||
        !choose_bands(&job))
        return node;

    if (job.options.dtype && !averages) job.operand = fc_cast(job.operand, dtype);
    if (averages || (reduction == FC_SUM && inexact)) {
        bool is_complex = fc_dtype_kind(fc_expr_dtype(job.operand)) == 'c';
        job.operand = fc_cast(job.operand, is_complex ? FC_COMPLEX128 : FC_FLOAT64);
    }
    const fc_expr *value = !averages              ? fold(job, reduction)
                           : reduction == FC_MEAN ? average(job, 0)
                                                  : variance(job);
    return computed(fc_cast(reduction == FC_STD ? fc_sqrt(value) : value, dtype), fortran);
}
