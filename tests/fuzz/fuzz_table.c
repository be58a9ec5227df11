/* Any bytes as a text table. What is read must survive being written and read again. */
#include <stdlib.h>
#include <string.h>

#include "table/table.h"

static void ignore(const char *name, const char *message) {
    (void)name;
    if (message[0] == '\0') abort();
}

static fc_array *read_text(const char *text, size_t size, const char *column,
                           table_dialect dialect) {
    fc_error error = {0};
    fc_array *array = table_read(&(table_source){"", text, size, column, dialect, ignore}, &error);
    if (!array && (error.status == FC_OK || error.message[0] == '\0')) abort();
    return array;
}

static char *write_text(const fc_array *array) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream || !array) abort();
    table_write(array, ',', stream);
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
    static const char *const columns[] = {"price", "1", "2", "2020"};
    const char *text = (const char *)data;
    table_dialect given = {"\0,; \t"[size % 5], "\0.,"[size % 3], size % 2};
    check_round_trip(read_text(text, size, NULL, (table_dialect){0}));
    check_round_trip(read_text(text, size, columns[size % 4], (table_dialect){0}));
    check_round_trip(read_text(text, size, NULL, given));
    return 0;
}
