/* Turns the rows below a table's header into an array. Each row is read, reported or refused. */
#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/report.h"
#include "table/delimiter.h"
#include "table/notation.h"

#define BYTE_ORDER_MARK "\ufeff"

/* Things of one kind that deserve a warning, and where the first was. */
typedef struct tally {
    size_t count, line, column;
} tally;

typedef struct loader {
    const table_source *source;
    table_outline outline;
    table_notation notation;
    number_list numbers;
    size_t row_count;
    tally gap; /* empty rows since the last that was read */
    tally empty_cells, empty_rows, comments, totals;
    bool leading_zero;
} loader;

static void count_at(tally *things, size_t count, size_t line, size_t column) {
    if (things->count == 0) *things = (tally){0, line, column};
    things->count += count;
}

static void add_missing(loader *load, size_t count, size_t line, size_t column) {
    count_at(&load->empty_cells, count, line, column + 1);
    for (size_t i = 0; i < count; i++)
        number_list_add(&load->numbers, (number){.dtype = FC_FLOAT64, .value.part = {NAN, 0}});
}

/* Empty rows turn out to be inside the table when another row follows. */
static void close_gap(loader *load) {
    tally gap = load->gap;
    load->gap.count = 0;
    if (load->row_count == 0 && !load->outline.has_header) return;
    if (load->outline.columns > 1) {
        count_at(&load->empty_rows, gap.count, gap.line, 1);
    } else {
        add_missing(load, gap.count, gap.line, 0);
        load->row_count += gap.count;
    }
}

static const char *skip_advice(const loader *load) {
    return load->row_count <= 1 ? "; --skip N passes over lines above the table" : "";
}

static fc_status ragged_row(const loader *load, const row_reader *rows, fc_error *error) {
    const table_outline *outline = &load->outline;
    size_t column = (rows->count < outline->columns ? rows->count : outline->columns) + 1;
    bool one_column = outline->delimiter == ',' && lines_are_single_numbers(outline->data);
    return fc_fail(
        error, FC_ERROR_FORMAT,
        "line %zu, column %zu: the row has %zu cell%s, but line %zu has %zu%s", rows->start.line,
        column, rows->count, rows->count == 1 ? "" : "s", outline->model_line, outline->columns,
        one_column ? "; if these are decimal commas, give --decimal comma" : skip_advice(load));
}

static fc_status bad_cell(const loader *load, size_t line, size_t column, fc_error *error) {
    fc_error cause = *error;
    const char *advice = cause.status == FC_ERROR_TYPE ? skip_advice(load) : "";
    bool may_be_names = cause.status == FC_ERROR_TYPE && load->row_count == 0 &&
                        load->outline.has_header && load->outline.last > load->outline.first;
    return fc_fail(error, FC_ERROR_FORMAT, "line %zu, column %zu: %s%s%s", line, column + 1,
                   cause.message, may_be_names ? "; FILE:COLUMN reads one column" : "", advice);
}

static bool is_labelled_total(const row_reader *rows) {
    const char *label = rows_cell(rows, 0);
    return isalpha((unsigned char)*label) &&
           (strncasecmp(label, "total", 5) == 0 || strcasecmp(label, "grand total") == 0 ||
            strcasecmp(label, "subtotal") == 0 || strcasecmp(label, "sum") == 0);
}

static fc_status load_row(loader *load, const row_reader *rows, fc_error *error) {
    const table_outline *outline = &load->outline;
    if (rows->count < outline->columns || rows->extent > outline->columns)
        return ragged_row(load, rows, error);
    close_gap(load);
    if (is_labelled_total(rows)) count_at(&load->totals, 1, rows->start.line, 1);
    for (size_t column = outline->first; column <= outline->last; column++) {
        const char *cell = rows_cell(rows, column);
        number value;
        if (*cell == '\0') {
            add_missing(load, 1, rows->start.line, column);
        } else if (notation_read(&load->notation, cell, &value, error) == FC_OK) {
            number_list_add(&load->numbers, value);
            load->leading_zero |= column > 0 && cell[0] == '0' && cell[1] != '\0';
        } else {
            return bad_cell(load, rows->start.line, column, error);
        }
    }
    load->row_count++;
    return FC_OK;
}

/* "#12,5" or "#fff,5" may be a row whose first cell starts with the sign. */
static bool comment_resembles_row(const row_reader *rows) {
    const char *text = rows->start.at + 1;
    size_t length = (size_t)(rows->rest.at - text);
    if (length == 0 || !isalnum((unsigned char)*text)) return false;
    if (isdigit((unsigned char)*text)) return true;
    for (size_t i = 1; i < length; i++)
        if (text[i - 1] == rows->delimiter && (isdigit((unsigned char)text[i]) || text[i] == '-'))
            return true;
    return false;
}

static fc_status load_rows(loader *load, fc_error *error) {
    place data = load->outline.data;
    bool one_column = load->outline.columns == 1;
    fc_status status = FC_OK;
    row_reader rows;
    rows_open(&rows, data, load->outline.delimiter);
    while (status == FC_OK && rows_next(&rows)) {
        /* pandas writes a missing value in a table of one column as "". */
        if (rows.filled > 0 || (one_column && rows.count == 1))
            status = load_row(load, &rows, error);
        else if (rows.kind == ROW_CELLS || (one_column && rows.kind == ROW_BLANK))
            count_at(&load->gap, 1, rows.start.line, 1);
        else if (rows.kind == ROW_COMMENT && comment_resembles_row(&rows))
            count_at(&load->comments, 1, rows.start.line, 1);
        if (rows.start.line % 4096 == 0)
            progress_show("reading", (uint64_t)(rows.rest.at - data.at),
                          (uint64_t)(data.end - data.at));
    }
    rows_close(&rows);
    return status;
}

/* Lines such as "1,5" are two columns, unless a lone name above or a "1,05" casts doubt on it. */
static fc_status check_not_one_column(const loader *load, fc_error *error) {
    const table_outline *outline = &load->outline;
    const table_dialect *given = &load->source->dialect;
    if (given->delimiter || given->decimal_mark || outline->columns == 1 || outline->has_header ||
        !(outline->has_title || load->leading_zero) || !lines_are_single_numbers(outline->data))
        return FC_OK;
    return fc_fail(error, FC_ERROR_FORMAT,
                   "line %zu, column 1 is ambiguous: each row may be one number or %zu; give "
                   "--decimal comma for decimal commas, or else --delimiter",
                   outline->model_line, outline->columns);
}

static void warn_of(const table_source *source, tally things, const char *what) {
    if (things.count == 0) return;
    char message[200];
    int used = snprintf(message, sizeof message, "line %zu, column %zu: %s", things.line,
                        things.column, what);
    if (things.count > 1)
        snprintf(message + used, sizeof message - (size_t)used, " (%zu in all)", things.count);
    source->warn(source->name, message);
}

static fc_array *finish(const loader *load, fc_error *error) {
    const table_source *source = load->source;
    warn_of(source, load->empty_cells, "an empty cell was read as NaN");
    warn_of(source, load->empty_rows, "a row of empty cells was left out");
    warn_of(source, load->comments, "a row that starts with # was taken for a comment");
    if (load->outline.starts_with_names)
        warn_of(source, (tally){1, load->outline.model_line, 1},
                "a row that may be a header was read as data; --skip N passes over it");
    warn_of(source, load->totals, "a row that looks like a total was read as data");
    if (source->summary) *source->summary = load->numbers.summary;
    const table_outline *outline = &load->outline;
    if (source->surplus && (outline->data.line > 1 || memchr(source->text, '#', source->size)))
        *source->surplus = "a header, titles or comments";
    if (source->surplus && outline->last - outline->first + 1 < outline->columns)
        *source->surplus = "other columns";
    ptrdiff_t lengths[] = {(ptrdiff_t)load->row_count,
                           (ptrdiff_t)(load->outline.last - load->outline.first + 1)};
    return number_list_array(&load->numbers, (fc_shape){lengths[1] == 1 ? 1 : 2, lengths}, error);
}

static place body_of(const table_source *source) {
    place text = {source->text, source->text + source->size, 1};
    size_t mark = strlen(BYTE_ORDER_MARK);
    if (source->size >= mark && memcmp(text.at, BYTE_ORDER_MARK, mark) == 0) text.at += mark;
    while (text.line <= source->dialect.skipped_lines && text.at < text.end) place_skip_line(&text);
    return text;
}

/* Excel takes the delimiter from a first line such as "sep=;". Returns it, or 0. */
static char take_declared_delimiter(place *text) {
    place rest = *text;
    if (place_skip_line(&rest) != 5 || memcmp(text->at, "sep=", 4) != 0 ||
        !strchr(",;\t| ", text->at[4]))
        return 0;
    char delimiter = text->at[4];
    *text = rest;
    return delimiter;
}

/* If the lone name above lines such as "1,5" is the one asked for, they are one column. */
static bool is_one_named_column(const table_source *source, place text, table_outline *outline) {
    return !source->dialect.delimiter && outline_find(source, text, ';', outline, NULL) == FC_OK &&
           outline->has_header && outline->columns == 1 && lines_are_single_numbers(outline->data);
}

fc_array *table_read(const table_source *source, fc_error *error) {
    if (memchr(source->text, '\0', source->size)) {
        fc_fail(error, FC_ERROR_FORMAT,
                "neither a .npy file nor UTF-8 text: unpack an archive or .npz first, and save a "
                "spreadsheet or UTF-16 text as CSV in UTF-8");
        return NULL;
    }
    place text = body_of(source);
    char mark = source->dialect.decimal_mark;
    char delimiter = take_declared_delimiter(&text);
    if (source->dialect.delimiter) delimiter = source->dialect.delimiter;
    if (!delimiter) delimiter = delimiter_find(text, mark);

    loader load = {.source = source,
                   .notation = {.outline = &load.outline, .mark = mark, .grouping = mark != 0}};
    fc_status status = outline_find(source, text, delimiter, &load.outline, error);
    if (status == FC_ERROR_NAME && is_one_named_column(source, text, &load.outline)) status = FC_OK;
    if (status == FC_OK) status = load_rows(&load, error);
    if (status == FC_OK) status = check_not_one_column(&load, error);
    fc_array *array = status == FC_OK ? finish(&load, error) : NULL;
    free(load.numbers.elements.data);
    return array;
}
