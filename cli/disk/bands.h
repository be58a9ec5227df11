/* Reductions down the columns of a wide array on disk.
 *
 * The engine takes a narrow strip of columns through all the rows, which would page the whole file
 * in once for each strip. Here bands of rows are reduced first, in one sweep, then their results.
 */
#ifndef CLI_DISK_BANDS_H
#define CLI_DISK_BANDS_H

#include "fusecast/expr.h"

/* The value of `node`, computed now if it is such a reduction; otherwise `node`. */
const fc_expr *reduce_in_bands(const fc_expr *node, bool fortran);

/* More columns than this take the engine several strips. */
enum { STRIP_COLUMNS = 1024 };

#endif
