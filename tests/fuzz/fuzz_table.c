/* Any bytes as a text table. What is read must survive being written and read again. */
#include <stdlib.h>
#include <string.h>

#include "table/table.h"

static void ignore(const char *name, const char *message) {
    (void)name;
    if (message[0] == '\0') abort();
}

static fc_array *read_text(const char *text, size_t size, const char *columns,
                           table_dialect dialect) {
    static FILE *sink;
    if (!sink) sink = fopen("/dev/null", "w");
    FILE *file = fmemopen((void *)(size ? text : "\n"), size ? size : 1, "r");
    if (!file) abort();
    table_source source = {file, "/var/tmp", dialect, "", ignore, sink};
    table_request request = {.columns = columns};
    table_remainder remainder;
    fc_error error = {0};
    fc_status status = table_read(&source, &request, 1, &remainder, &error);
    fclose(file);
    if (status == FC_OK ? !request.array : error.status != status || error.message[0] == '\0')
        abort();
    return request.array;
}

static char *write_text(const fc_array *array) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream || !array) abort();
    fc_shape shape = fc_array_shape(array);
    table_writer table = table_writer_start(fc_array_dtype(array), shape, NULL, ',', stream);
    table_write(&table, fc_array_data(array), (size_t)fc_shape_size(shape));
    table_writer_free(&table);
    fclose(stream);
    return text;
}

static void check_round_trip(fc_array *array) {
    if (!array) return;
    if (fc_shape_size(fc_array_shape(array)) == 0) abort();
    char *first = write_text(array);
    fc_array *again = read_text(first, strlen(first), NULL, (table_dialect){0});
    char *second = write_text(again);
    if (strcmp(first, second) != 0) abort();
    free(first);
    free(second);
    fc_array_release(again);
    fc_array_release(array);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const columns[] = {"price", "1", "2", "2020", "price,b", "3,1"};
    static const char *missing[] = {"-9", "MM"};
    const char *text = (const char *)data;
    table_dialect given = {.encoding = size % 13 == 0 ? "latin1" : NULL,
                           .delimiter = "\0,; \t\n|"[size % 7],
                           .decimal_mark = "\0.,"[size % 3],
                           .skipped_lines = size % 2,
                           .footer_is_given = size % 5 < 2,
                           .footer_lines = size % 5 == 1,
                           .has_header = (answer)(size / 2 % 3),
                           .keeps_comments = (answer)(size / 4 % 3),
                           .keeps_empty_rows = (answer)(size / 8 % 3),
                           .missing = missing,
                           .missing_count = size % 11 % 3};
    check_round_trip(read_text(text, size, NULL, (table_dialect){0}));
    check_round_trip(read_text(text, size, columns[size % 6], (table_dialect){0}));
    check_round_trip(read_text(text, size, size % 4 ? NULL : "price", given));
    return 0;
}
