/* Takes a table through its phases, for all the operands that name it. */
#include <stdlib.h>
#include <string.h>

#include "base/report.h"
#include "table/totals.h"

typedef struct reading {
    const table_source *source;
    table_bytes bytes;
    table_layout layout;
    table_pass pass;
    size_t total_line; /* of a total that was left out */
    bool by_digits;
} reading;

static void choose_all(const table_layout *layout, selection *chosen) {
    chosen->columns.size = 0;
    for (size_t column = layout->has_row_names && layout->columns > 1; column < layout->columns;
         column++)
        *(size_t *)buffer_extend(&chosen->columns, sizeof column) = column;
}

static notation_evidence given_marks(const reading *table) {
    char mark = table->source->dialect.decimal_mark;
    return (notation_evidence){.mark = mark, .grouping = mark != 0};
}

static fc_status choose_columns(reading *table, const table_request *requests, fc_error *error) {
    for (size_t i = 0; i < table->pass.count; i++) {
        selection *chosen = &table->pass.selections[i];
        chosen->notation.known = given_marks(table);
        chosen->is_whole_table = !requests[i].columns;
        if (requests[i].columns &&
            names_choose(&table->layout.names, requests[i].columns, table->layout.width,
                         &chosen->columns, &table->by_digits, error) != FC_OK)
            return error->status;
    }
    return FC_OK;
}

static void clear_selection(selection *chosen) {
    free(chosen->numbers.elements.data);
    free(chosen->of_column);
    chosen->numbers = (number_list){0};
    chosen->of_column = NULL;
}

static void start_pass(reading *table) {
    table_pass *pass = &table->pass;
    free(pass->totals.data);
    *pass = (table_pass){pass->layout, pass->dialect, pass->selections, pass->count,
                         .next = table->layout.data};
    for (selection *chosen = pass->selections; chosen < pass->selections + pass->count; chosen++) {
        clear_selection(chosen);
        if (chosen->is_whole_table) choose_all(&table->layout, chosen);
        chosen->of_column = must_have(calloc(selection_width(chosen) + 1, sizeof(column_notation)));
        for (size_t index = 0; index < selection_width(chosen); index++)
            chosen->of_column[index].column = selection_column(chosen, index);
        chosen->notation = (table_notation){.known = chosen->notation.known};
    }
}

/* The first pass may have misread "1.234", or left out a column that the sample had only empty. */
static fc_status settle(reading *table, bool *read_again, fc_error *error) {
    table_pass *pass = &table->pass;
    for (selection *chosen = pass->selections; chosen < pass->selections + pass->count; chosen++) {
        if (notation_settle(&chosen->notation, table->layout.marks, table->layout.delimiter,
                            read_again, error) != FC_OK)
            return error->status;
        *read_again |= chosen->is_whole_table && pass->extent > table->layout.columns;
    }
    if (pass->extent > table->layout.columns) table->layout.columns = pass->extent;
    return FC_OK;
}

static fc_status read_data(reading *table, fc_error *error) {
    for (bool read_again = true; read_again;) {
        read_again = false;
        start_pass(table);
        if (pass_read(&table->pass, &table->bytes, table->layout.summary, error) != FC_OK ||
            totals_take_last(&table->pass, &table->bytes, &table->total_line, error) != FC_OK ||
            settle(table, &read_again, error) != FC_OK)
            return error->status;
    }
    if (table->pass.rows == 0) return fc_fail(error, FC_ERROR_FORMAT, "the table has no rows");
    return totals_check_others(&table->pass, error);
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

static void tell_what_was_done(const reading *table) {
    const table_source *source = table->source;
    const table_layout *layout = &table->layout;
    const table_pass *pass = &table->pass;
    bool whole = false;
    char mark = '\0';
    for (const selection *chosen = pass->selections; chosen < pass->selections + pass->count;
         chosen++) {
        whole |= chosen->is_whole_table;
        if (!mark) mark = chosen->notation.known.mark;
    }
    warn_of(source, pass->missing,
            pass->has_marks ? "a missing value was read as NaN" : "an empty cell was read as NaN");
    warn_of(source, pass->empty_rows, "a row of empty cells was left out");
    warn_of(source, (tally){table->total_line > 0, table->total_line, 1},
            "a total of the rows above was left out");
    warn_of(source,
            (tally){whole && layout->has_row_names && layout->kinds[0] == CELL_NUMBER,
                    layout->names_line, 1},
            "a column with no name numbers the rows, and was left out");
    warn_of(source, (tally){table->by_digits, layout->names_line, 1},
            "a column was chosen by a number that is its name, not its place");
    if (source->explanation)
        layout_print(layout, source->name, pass->rows, mark, source->explanation);
}

static bool has_every_column(const reading *table, const selection *chosen) {
    bool every = selection_width(chosen) == table->layout.columns;
    for (size_t index = 0; every && index < table->layout.columns; index++)
        every = selection_column(chosen, index) == index;
    return every;
}

static bool has_signs(const table_pass *pass) {
    for (const selection *chosen = pass->selections; chosen < pass->selections + pass->count;
         chosen++)
        for (size_t index = 0; index < selection_width(chosen); index++)
            if (chosen->of_column[index].sign) return true;
    return false;
}

static const char *surplus_of(const reading *table) {
    const table_layout *layout = &table->layout;
    bool complete = false;
    for (size_t i = 0; i < table->pass.count; i++)
        complete |= has_every_column(table, &table->pass.selections[i]);
    if (!complete) return "other columns";
    if (layout->names_line) return "a header";
    if (layout->preamble_lines || layout->footer_lines || table->pass.has_comments)
        return "notes or comments";
    return has_signs(&table->pass) ? "currency or percent signs" : NULL;
}

static fc_status make_arrays(const table_pass *pass, table_request *requests, fc_error *error) {
    for (size_t i = 0; i < pass->count; i++) {
        selection *chosen = &pass->selections[i];
        ptrdiff_t lengths[] = {(ptrdiff_t)pass->rows, (ptrdiff_t)selection_width(chosen)};
        requests[i].summary = chosen->numbers.summary;
        requests[i].array = number_list_array(&chosen->numbers,
                                              (fc_shape){lengths[1] == 1 ? 1 : 2, lengths}, error);
        clear_selection(chosen);
        if (requests[i].array) continue;
        while (i-- > 0) fc_array_release(requests[i].array);
        return error->status;
    }
    return FC_OK;
}

/* A name says more about the layout than a number does. */
static const char *most_telling_choice(const table_request *requests, size_t count) {
    const char *best = NULL;
    for (size_t i = 0; i < count; i++) {
        const char *choice = requests[i].columns;
        if (choice && choice[strspn(choice, "0123456789,")] != '\0') return choice;
        if (choice && highest_counted(choice) >= highest_counted(best)) best = choice;
    }
    return best;
}

static fc_status read_table(reading *table, table_request *requests, table_remainder *remainder,
                            fc_error *error) {
    const table_dialect *dialect = &table->source->dialect;

    const char *choice = most_telling_choice(requests, table->pass.count);
    if (layout_find(&table->layout, &table->bytes, dialect, choice, error) != FC_OK ||
        choose_columns(table, requests, error) != FC_OK || read_data(table, error) != FC_OK)
        return error->status;
    table->layout.footer_lines += dialect->footer_lines + (table->total_line > 0);
    tell_what_was_done(table);
    *remainder =
        (table_remainder){surplus_of(table), table->pass.empty_places, table->pass.empty_rows.line};
    return make_arrays(&table->pass, requests, error);
}

static void add_selections(reading *table, size_t count) {
    table->pass = (table_pass){&table->layout, &table->source->dialect,
                               must_have(calloc(count + 1, sizeof(selection))), .count = count};
}

static void finish(reading *table) {
    for (size_t i = 0; i < table->pass.count; i++) {
        clear_selection(&table->pass.selections[i]);
        free(table->pass.selections[i].columns.data);
    }
    free(table->pass.selections);
    free(table->pass.totals.data);
    layout_free(&table->layout);
    bytes_close(&table->bytes);
}

static fc_status start(reading *table, const table_source *source, fc_error *error) {
    *table = (reading){.source = source};
    if (bytes_open(&table->bytes, source, error) != FC_OK) return error->status;
    table->bytes.end = bytes_last_lines(&table->bytes, source->dialect.footer_lines);
    return FC_OK;
}

fc_status table_read(const table_source *source, table_request *requests, size_t count,
                     table_remainder *remainder, fc_error *error) {
    reading table;
    if (start(&table, source, error) != FC_OK) return error->status;
    add_selections(&table, count);
    fc_status status = read_table(&table, requests, remainder, error);
    finish(&table);
    return status;
}

static fc_status list_columns(reading *table, column_visitor *visit, fc_error *error) {
    const table_layout *layout = &table->layout;
    if (layout_find(&table->layout, &table->bytes, &table->source->dialect, NULL, error) != FC_OK)
        return error->status;
    add_selections(table, layout->columns);
    for (size_t column = 0; column < table->pass.count; column++) {
        selection *chosen = &table->pass.selections[column];
        chosen->may_be_text = true;
        chosen->is_text = layout->kinds[column] > CELL_NUMBER;
        chosen->notation.known = given_marks(table);
        if (!chosen->is_text) *(size_t *)buffer_extend(&chosen->columns, sizeof column) = column;
    }
    if (read_data(table, error) != FC_OK) return error->status;
    for (size_t column = 0; column < table->pass.count; column++) {
        const selection *chosen = &table->pass.selections[column];
        char position[32];
        snprintf(position, sizeof position, "%zu", column + 1);
        bool is_named = column < layout->names.count && *layout->names.of_column[column];
        visit(is_named ? layout->names.of_column[column] : position,
              chosen->is_text ? FC_NO_DTYPE : chosen->numbers.dtype, (ptrdiff_t)table->pass.rows);
    }
    return FC_OK;
}

fc_status table_list(const table_source *source, column_visitor *visit, fc_error *error) {
    reading table;
    if (start(&table, source, error) != FC_OK) return error->status;
    fc_status status = list_columns(&table, visit, error);
    finish(&table);
    return status;
}
