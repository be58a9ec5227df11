/* The routines, with NumPy's names and parameters. `out` is listed to keep the positions of those
 * after it, and is refused. */
#include <string.h>

#include "routines/routine.h"

#define TOTAL "a axis dtype out keepdims initial where"
#define EXTREME "a axis out keepdims initial where"
#define MEAN "a axis dtype out keepdims * where"
#define SPREAD "a axis dtype out ddof keepdims * where"
#define TRUTH "a axis out keepdims * where"
#define MEDIAN "a axis out overwrite_input keepdims"
#define QUANTILE "a q axis out overwrite_input method keepdims"
#define CLOSE "a b rtol atol equal_nan"
#define HISTOGRAM "a bins range density weights"

static const fc_routine_row rows[] = {
    /* Gaps and masks */
    {"nansum", TOTAL, fc_build_nan_reduction, 1, FC_SUM},
    {"nanprod", TOTAL, fc_build_nan_reduction, 1, FC_PROD},
    {"nanmin", EXTREME, fc_build_nan_reduction, 1, FC_MIN},
    {"nanmax", EXTREME, fc_build_nan_reduction, 1, FC_MAX},
    {"nanmean", MEAN, fc_build_nan_reduction, 1, FC_MEAN},
    {"nanvar", SPREAD, fc_build_nan_reduction, 1, FC_VAR},
    {"nanstd", SPREAD, fc_build_nan_reduction, 1, FC_STD},
    {"nanargmin", "a axis out * keepdims", fc_build_nan_reduction, 1, FC_ARGMIN},
    {"nanargmax", "a axis out * keepdims", fc_build_nan_reduction, 1, FC_ARGMAX},
    {"sum", TOTAL, fc_build_masked_reduction, 1, FC_SUM},
    {"prod", TOTAL, fc_build_masked_reduction, 1, FC_PROD},
    {"min", EXTREME, fc_build_masked_reduction, 1, FC_MIN},
    {"max", EXTREME, fc_build_masked_reduction, 1, FC_MAX},
    {"mean", MEAN, fc_build_masked_reduction, 1, FC_MEAN},
    {"var", SPREAD, fc_build_masked_reduction, 1, FC_VAR},
    {"std", SPREAD, fc_build_masked_reduction, 1, FC_STD},
    {"any", TRUTH, fc_build_masked_reduction, 1, FC_ANY},
    {"all", TRUTH, fc_build_masked_reduction, 1, FC_ALL},
    {"nan_to_num", "x copy nan posinf neginf", fc_build_nan_to_num, 1, 0},
    {"isclose", CLOSE, fc_build_isclose, 2, false},
    {"allclose", CLOSE, fc_build_isclose, 2, true},
    {"count_nonzero", "a axis * keepdims", fc_build_count_nonzero, 1, 0},
    {"select", "condlist choicelist default", fc_build_select, 2, 0},
    /* Statistics */
    {"average", "a axis weights * keepdims", fc_build_average, 1, 0},
    {"ptp", "a axis out keepdims", fc_build_ptp, 1, 0},
    {"linalg.norm", "x ord axis keepdims", fc_build_norm, 1, 0},
    {"median", MEDIAN, fc_build_quantile, 1, FC_IS_MEDIAN},
    {"nanmedian", MEDIAN, fc_build_quantile, 1, FC_IS_MEDIAN | FC_SKIPS_NAN},
    {"quantile", QUANTILE, fc_build_quantile, 2, 0},
    {"nanquantile", QUANTILE, fc_build_quantile, 2, FC_SKIPS_NAN},
    {"percentile", QUANTILE, fc_build_quantile, 2, FC_IN_PERCENT},
    {"nanpercentile", QUANTILE, fc_build_quantile, 2, FC_IN_PERCENT | FC_SKIPS_NAN},
    /* Look-ups */
    {"getitem", "a index * counted", fc_build_getitem, 2, 0},
    {"setitem", "a index value", fc_build_setitem, 3, 0},
    {"take", "a indices axis out mode", fc_build_take, 2, 0},
    {"take_along_axis", "arr indices axis", fc_build_take_along_axis, 2, 0},
    {"searchsorted", "a v side", fc_build_searchsorted, 2, 0},
    {"digitize", "x bins right", fc_build_digitize, 2, 0},
    {"isin", "element test_elements assume_unique invert", fc_build_isin, 2, 0},
    {"interp", "x xp fp left right", fc_build_interp, 3, 0},
    /* Shifts and joins */
    {"roll", "a shift axis", fc_build_roll, 2, 0},
    {"diff", "a n axis prepend append", fc_build_diff, 1, 0},
    {"flip", "m axis", fc_build_flip, 1, 0},
    {"pad", "array pad_width mode * constant_values", fc_build_pad, 2, 0},
    {"concatenate", "arrays axis out * dtype", fc_build_join, 1, false},
    {"stack", "arrays axis out * dtype", fc_build_join, 1, true},
    /* Shapes */
    {"swapaxes", "a axis1 axis2", fc_build_swapaxes, 3, 0},
    {"moveaxis", "a source destination", fc_build_moveaxis, 3, 0},
    {"expand_dims", "a axis", fc_build_expand_dims, 2, 0},
    {"squeeze", "a axis", fc_build_squeeze, 1, 0},
    {"ravel", "a order", fc_build_ravel, 1, 0},
    {"broadcast_to", "array shape", fc_build_broadcast_to, 2, 0},
    {".outer", "a b", fc_build_outer, 2, 0},
    {"size", "a axis", fc_build_measure, 1, FC_MEASURE_SIZE},
    {"len", "a", fc_build_measure, 1, FC_MEASURE_LENGTH},
    {"ndim", "a", fc_build_measure, 1, FC_MEASURE_RANK},
    {"shape", "a", fc_build_measure, 1, FC_MEASURE_SHAPE},
    /* Sources */
    {"arange", "start stop step dtype", fc_build_arange, 0, 0},
    {"linspace", "start stop num endpoint retstep dtype", fc_build_linspace, 2, 0},
    {"zeros", "shape dtype", fc_build_full, 1, 0},
    {"ones", "shape dtype", fc_build_full, 1, 1},
    {"full", "shape fill_value dtype", fc_build_full, 2, 0},
    {"zeros_like", "a dtype", fc_build_full, 1, 0},
    {"ones_like", "a dtype", fc_build_full, 1, 1},
    {"full_like", "a fill_value dtype", fc_build_full, 2, 0},
    /* Scans */
    {"cumsum", "a axis dtype out", fc_build_cumulative, 1, 0},
    {"cumprod", "a axis dtype out", fc_build_cumulative, 1, FC_MULTIPLIES},
    {"nancumsum", "a axis dtype out", fc_build_cumulative, 1, FC_SKIPS_NAN},
    {"nancumprod", "a axis dtype out", fc_build_cumulative, 1, FC_MULTIPLIES | FC_SKIPS_NAN},
    {".accumulate", "array axis dtype out", fc_build_accumulate, 1, 0},
    {".reduce", "array axis dtype out keepdims initial where", fc_build_reduce, 1, 0},
    /* Counts */
    {"bincount", "x weights minlength", fc_build_bincount, 1, 0},
    {".at", "a indices b", fc_build_at, 3, 0},
    {"histogram", HISTOGRAM, fc_build_histogram, 1, false},
    {"histogram_bin_edges", "a bins range weights", fc_build_histogram, 1, true},
};

enum { ROW_COUNT = sizeof rows / sizeof *rows };

const char *fc_routine_name(size_t index) {
    return FC_HAS_GROUP(ROUTINES) && index < ROW_COUNT ? rows[index].name : NULL;
}

static const fc_routine_row *row_named(const char *name) {
    for (size_t i = 0; i < ROW_COUNT; i++)
        if (*name == *rows[i].name && strcmp(name, rows[i].name) == 0) return &rows[i];
    return NULL;
}

const fc_routine_row *fc_find_routine(const char *name, fc_op *function) {
    if (!FC_HAS_GROUP(ROUTINES) || *name == '.') return NULL;
    const fc_routine_row *row = row_named(name);
    const char *dot = strchr(name, '.');
    char prefix[32] = "";
    if (row || !dot || (size_t)(dot - name) >= sizeof prefix) return row;
    fc_op op = fc_op_named(memcpy(prefix, name, (size_t)(dot - name)));
    if (function) *function = op;
    return fc_op_arity(op) == 2 && op != FC_ROUND ? row_named(dot) : NULL;
}

const fc_expr *fc_routine(fc_graph *graph, const char *name, const fc_argument *arguments,
                          size_t count) {
    if (!graph) return fc_no_node(NULL);
    if (!name || (count && !arguments)) return &fc_missing_node;
    if (!FC_HAS_GROUP(ROUTINES))
        return fc_refuse(graph, FC_ERROR_UNSUPPORTED, "%s is left out of this build", name);
    fc_routine_call call = {.graph = graph, .name = name};
    call.row = fc_find_routine(name, &call.function);
    if (!call.row) return fc_refuse(graph, FC_ERROR_NAME, "there is no routine '%s'", name);
    fc_match_arguments(&call, arguments, count);
    if (fc_given(&call, "out"))
        fc_routine_fail(&call, FC_ERROR_TYPE, "there is no `out`; to write in place, assign");
    const fc_expr *result = call.failure ? NULL : call.row->build(&call);
    return call.failure ? call.failure : result;
}
