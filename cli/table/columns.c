#include "table/columns.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/report.h"
#include "table/fit.h"

static const number gap = {.dtype = FC_FLOAT64, .value.part = {NAN, 0}};

typedef struct row_loader {
    table_pass *pass;
    record_reader records;
    size_t last_chosen;
    size_t label_column;         /* where a total would say that it is one */
    byte_buffer missing_numbers; /* of double: those that --missing names */
    fc_error *error;
} row_loader;

static void count_at(tally *things, size_t count, size_t line, size_t column) {
    if (things->count == 0) *things = (tally){0, line, column + 1};
    things->count += count;
}

/* ---- Cells ---- */

static bool is_missing_number(const row_loader *load, const number *value) {
    const double *marks = load->missing_numbers.data;
    for (size_t i = 0; i < load->missing_numbers.size / sizeof *marks; i++)
        if (value->dtype != FC_BOOL && number_real(*value) == marks[i]) return true;
    return false;
}

static fc_status bad_cell(const row_loader *load, const selection *chosen, size_t column) {
    const table_pass *pass = load->pass;
    fc_error cause = *load->error;
    const char *advice = "";
    if (cause.status == FC_ERROR_TYPE && column_kind(pass->layout, column) != CELL_NUMBER &&
        chosen->is_whole_table && pass->layout->columns > 1)
        advice = "; FILE:COLUMN reads one column";
    else if (cause.status == FC_ERROR_TYPE && pass->rows == 0 && !pass->layout->names_line)
        advice = "; give --header if the line has names, or --skip N to pass over it";
    else if (cause.status == FC_ERROR_TYPE && pass->rows == 0)
        advice = "; give --missing TEXT if it marks a missing value, or --skip N and a column's "
                 "number to pass over it";
    else if (cause.status == FC_ERROR_TYPE)
        advice = "; give --missing TEXT if it marks a missing value, or --footer N if the table "
                 "has ended";
    return fc_fail(load->error, FC_ERROR_FORMAT, "line %zu, column %zu: %s%s",
                   load->records.start.line, column + 1, cause.message, advice);
}

static fc_status load_cell(const row_loader *load, selection *chosen, size_t index) {
    table_pass *pass = load->pass;
    size_t column = selection_column(chosen, index);
    size_t line = load->records.start.line;
    const char *cell = record_cell(&load->records, column);
    number value = gap;
    bool missing = *cell == '\0' || ((pass->dialect->missing_count > 0 || *cell > '9') &&
                                     cell_is_missing(cell, pass->dialect));
    fc_status status = missing ? FC_OK
                               : notation_read(&chosen->notation, &chosen->of_column[index], cell,
                                               line, &value, load->error);
    if (status != FC_OK && !cell_is_missing(cell, pass->dialect)) {
        if (!chosen->may_be_text) return bad_cell(load, chosen, column);
        chosen->is_text = true;
    }
    if (missing || status != FC_OK || is_missing_number(load, &value)) {
        value = gap;
        count_at(&pass->missing, 1, line, column);
        pass->has_marks |= *cell != '\0';
    }
    number_list_add(&chosen->numbers, &value);
    return FC_OK;
}

/* ---- Rows ---- */

static row_fit fit_of_record(const row_loader *load) {
    const record_reader *records = &load->records;
    const table_layout *layout = load->pass->layout;
    row_fit fit = {.is_full =
                       records->count >= layout->columns && records->extent <= layout->width};
    for (size_t column = records->is_comment; column < records->count; column++)
        fit_add(&fit, column_kind(layout, column),
                cell_kind_of(record_cell(records, column), load->pass->dialect));
    return fit;
}

/* In columns that spaces line up, it may be a cell in the middle that is missing. */
static bool may_have_a_hole(const row_loader *load) {
    const record_reader *records = &load->records;
    if (records->delimiter != ' ') return false;
    size_t last = records->count - 1;
    bool padded = record_span(records, 0).from > 0;
    for (size_t column = 0; column < last; column++) {
        cell_span cell = record_span(records, column);
        padded |=
            record_span(records, column + 1).from > cell.to + (cell.is_quoted ? sizeof "\"\"" : 1);
    }
    cell_span own = record_span(records, last);
    cell_span model = load->pass->layout->spans[last];
    return padded && (own.to <= model.from || own.from >= model.to);
}

/* Why the row cannot be read, or NULL. */
static const char *fault_of_short_row(const row_loader *load) {
    const record_reader *records = &load->records;
    if (load->last_chosen >= records->count || misfits(fit_of_record(load)) > 0) return "";
    if (may_have_a_hole(load)) return ", and its cells do not line up with theirs";
    return records->is_cut_off && load->last_chosen + 1 == records->count
               ? ", and the file ends in the middle of it"
               : NULL;
}

static fc_status check_width(const row_loader *load) {
    const record_reader *records = &load->records;
    const table_layout *layout = load->pass->layout;
    bool too_long = records->extent > layout->width;
    const char *fault = too_long                           ? ""
                        : records->count < layout->columns ? fault_of_short_row(load)
                                                           : NULL;
    if (records->open_quote)
        return fc_fail(load->error, FC_ERROR_FORMAT, "line %zu, column %zu: a quote is not closed",
                       records->start.line, records->open_quote);
    if (!fault) return FC_OK;
    const char *advice = records->ends_in_comment
                             ? "; if its # starts no comment, give --comments keep"
                         : load->pass->rows <= 1 ? "; --skip N passes over lines above the table"
                                                 : "; --footer N passes over lines below the table";
    return fc_fail(load->error, FC_ERROR_FORMAT,
                   "line %zu, column %zu: the row has %zu cell%s, but line %zu has %zu%s%s",
                   records->start.line, (too_long ? layout->width : records->count) + 1,
                   records->count, records->count == 1 ? "" : "s", layout->model_line,
                   too_long ? layout->width : layout->columns, fault, advice);
}

/* An empty line is a missing value only in a table of one column. */
static void take_waiting_rows(table_pass *pass) {
    tally empty = pass->waiting_rows;
    answer keep = pass->dialect->keeps_empty_rows;
    pass->waiting_rows.count = 0;
    if (keep == NO || (pass->rows == 0 && !pass->layout->has_header && keep != YES)) return;
    if (keep == UNANSWERED && pass->layout->columns > 1) {
        count_at(&pass->empty_rows, empty.count, empty.line, 0);
        pass->empty_places =
            (pass->empty_places * 0x9e3779b97f4a7c15 + pass->rows + 1) * 0x9e3779b97f4a7c15 +
            empty.count;
        return;
    }
    for (selection *chosen = pass->selections; chosen < pass->selections + pass->count; chosen++) {
        if (selection_width(chosen) == 0) continue;
        count_at(&pass->missing, empty.count * selection_width(chosen), empty.line,
                 selection_column(chosen, 0));
        for (size_t i = 0; i < empty.count * selection_width(chosen); i++)
            number_list_add(&chosen->numbers, &gap);
    }
    pass->rows += empty.count;
}

static void note_total(const row_loader *load) {
    const char *label = record_cell(&load->records, load->label_column);
    if ((unsigned char)*label > '9' && says_total(label))
        *(total_row *)buffer_extend(&load->pass->totals, sizeof(total_row)) =
            (total_row){load->pass->rows, load->records.start.line};
}

static fc_status load_row(const row_loader *load) {
    table_pass *pass = load->pass;
    if (check_width(load) != FC_OK) return load->error->status;
    if (pass->waiting_rows.count > 0) take_waiting_rows(pass);
    note_total(load);
    for (selection *chosen = pass->selections; chosen < pass->selections + pass->count; chosen++)
        for (size_t index = 0; index < selection_width(chosen); index++)
            if (load_cell(load, chosen, index) != FC_OK) return load->error->status;
    if (load->records.extent > pass->extent) pass->extent = load->records.extent;
    pass->has_comments |= load->records.ends_in_comment;
    pass->rows++;
    return FC_OK;
}

static fc_status load_hash_line(const row_loader *load) {
    table_pass *pass = load->pass;
    const char *first = record_cell(&load->records, 0);
    hash_line kind = hash_line_is(pass->layout, first, fit_of_record(load), pass->dialect);
    pass->has_comments = true;
    if (kind != EITHER) return kind == A_ROW ? load_row(load) : FC_OK;
    return fc_fail(load->error, FC_ERROR_FORMAT,
                   "line %zu is ambiguous: '%s' may start a row or a comment; give --comments keep "
                   "or --comments skip",
                   load->records.start.line, excerpt_of(first).text);
}

static fc_status load_record(const row_loader *load) {
    const record_reader *records = &load->records;
    bool one_column = load->pass->layout->columns == 1;
    if (records->is_comment) return load_hash_line(load);
    /* pandas writes a missing value in a table of one column as "". */
    if (records->extent > 0 || (one_column && records->count == 1)) return load_row(load);
    if (records->count > 0 || one_column)
        count_at(&load->pass->waiting_rows, 1, records->start.line, 0);
    return FC_OK;
}

static void prepare(row_loader *load) {
    const table_pass *pass = load->pass;
    for (const selection *chosen = pass->selections; chosen < pass->selections + pass->count;
         chosen++)
        for (size_t index = 0; index < selection_width(chosen); index++)
            if (!chosen->may_be_text && selection_column(chosen, index) > load->last_chosen)
                load->last_chosen = selection_column(chosen, index);
    for (size_t column = pass->layout->width; column-- > 0;)
        if (pass->layout->kinds[column] == CELL_LABEL) load->label_column = column;
    for (size_t i = 0; i < pass->dialect->missing_count; i++) {
        number mark;
        if (number_parse(pass->dialect->missing[i], &mark))
            *(double *)buffer_extend(&load->missing_numbers, sizeof(double)) = number_real(mark);
    }
    load->records.keeps_comments = pass->dialect->keeps_comments == YES;
    load->records.columns = pass->layout->width;
}

fc_status pass_read(table_pass *pass, const table_bytes *bytes, off_t end, fc_error *error) {
    row_loader load = {.pass = pass, .error = error};
    record_reader *records = &load.records;
    records_open(records, bytes, pass->next, bytes->end, pass->layout->delimiter);
    prepare(&load);
    fc_status status = FC_OK;
    while (status == FC_OK && records->next.offset < end && records_next(records)) {
        status = load_record(&load);
        if (records->start.line % 4096 == 0)
            progress_show("reading", (uint64_t)records->next.offset, (uint64_t)end);
    }
    pass->next = records->next;
    records_close(records);
    free(load.missing_numbers.data);
    if (records->failure.status == FC_OK) return status;
    *error = records->failure;
    return error->status;
}
