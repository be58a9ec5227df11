/* A table's text, which can be read from any place without being held in memory. */
#ifndef CLI_TABLE_BYTES_H
#define CLI_TABLE_BYTES_H

#include <sys/types.h>

#include "table/table.h"

typedef struct table_bytes {
    int descriptor;
    off_t start, end; /* without a byte-order mark, or a closing Ctrl-Z */
} table_bytes;

/* A pipe, or text in another encoding, is copied first. On success, bytes_close must follow. */
fc_status bytes_open(table_bytes *bytes, const table_source *source, fc_error *error);
void bytes_close(const table_bytes *bytes);

/* Where the last `count` lines that are not blank begin. */
off_t bytes_last_lines(const table_bytes *bytes, size_t count);

/* How many lines that are not blank begin at or after `offset`. */
size_t bytes_lines_after(const table_bytes *bytes, off_t offset);

fc_status refuse_binary(fc_error *error);

#endif
