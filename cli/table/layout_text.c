/* A table's layout, as `explain` shows it. */
#include "base/report.h"
#include "table/layout.h"

enum { MOST_COLUMNS_SHOWN = 20 };

static const char *delimiter_name(char delimiter) {
    switch (delimiter) {
    case ',': return "comma";
    case ';': return "semicolon";
    case '\t': return "tab";
    case '|': return "bar";
    case ' ': return "space";
    default: return "none";
    }
}

static void print_left_out(FILE *file, size_t lines, const char *where) {
    if (lines > 0)
        fprintf(file, "  left out   %zu line%s %s\n", lines, lines == 1 ? "" : "s", where);
}

void layout_print(const table_layout *layout, const char *name, size_t rows, char mark,
                  FILE *file) {
    static const char *const kinds[CELL_KINDS] = {[CELL_EMPTY] = "empty",
                                                  [CELL_NUMBER] = "numbers",
                                                  [CELL_CODE] = "text",
                                                  [CELL_LABEL] = "text"};
    fputs("Table ", file);
    put_printable(name, file);
    fprintf(file, "\n  delimiter  %s\n", delimiter_name(layout->delimiter));
    if (mark) fprintf(file, "  decimal    %s\n", mark == ',' ? "comma" : "point");
    if (layout->names_line) fprintf(file, "  names      line %zu\n", layout->names_line);
    fprintf(file, "  data       %zu row%s from line %zu\n", rows, rows == 1 ? "" : "s",
            layout->data.line);
    print_left_out(file, layout->preamble_lines, "above the table");
    print_left_out(file, layout->note_lines, "under the names");
    print_left_out(file, layout->footer_lines, "below the data");
    for (size_t column = 0; column < layout->columns && column < MOST_COLUMNS_SHOWN; column++) {
        fprintf(file, "  column %-3zu ", column + 1);
        if (column < layout->names.count && *layout->names.of_column[column]) {
            put_printable(excerpt_of(layout->names.of_column[column]).text, file);
            fputs(": ", file);
        }
        fprintf(file, "%s\n",
                column == 0 && layout->has_row_names ? "the rows' names"
                                                     : kinds[layout->kinds[column]]);
    }
    if (layout->columns > MOST_COLUMNS_SHOWN)
        fprintf(file, "  and %zu more columns\n", layout->columns - MOST_COLUMNS_SHOWN);
    fputc('\n', file);
}
