/* Arrays that the command keeps for itself: in memory, or else in a temporary file. */
#ifndef CLI_HOLDING_H
#define CLI_HOLDING_H

#include "base/array_layout.h"
#include "fusecast/context.h"

/* An array of fewer bytes is always in memory, and is read whole from its file. */
#define SMALL_ARRAY ((size_t)1 << 20)

fc_array *hold_new(fc_dtype dtype, fc_shape shape, fc_error *error);
fc_array *hold_copy(const fc_array *array, fc_error *error);

/* Gives the next `bytes` of some elements, after the first `done`. */
typedef fc_status element_source(void *data, size_t done, size_t bytes, void *values,
                                 fc_error *error);

/* Elements that can only be read in order, with their axes in the file's order. */
fc_array *hold_sequence(const fc_npy_header *layout, element_source *source, void *data,
                        fc_error *error);

/* Copies one array into another, with a progress bar that says `activity`. */
fc_status copy_array(const fc_array *to, const fc_array *from, const char *activity,
                     fc_error *error);

/* Takes over an array whose axes are in the file's order, and gives the leaf that `layout`
 * describes. NULL for NULL. */
const fc_expr *leaf_as_laid_out(fc_graph *graph, fc_array *array, const fc_npy_header *layout);
/* For `explain`. */
const fc_expr *leaf_without_elements(fc_graph *graph, const fc_npy_header *layout);

/* Sets the progress function that draws the bar. */
void show_progress_as(fc_context *context, const char *activity);

#endif
