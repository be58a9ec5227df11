#include "table/outline.h"

#include <string.h>
#include <strings.h>

#include "base/report.h"
#include "table/survey.h"

/* The rows above the data. A line number of 0 means that there is no such row. */
typedef struct preamble {
    const table_source *source;
    const table_survey *survey;
    char delimiter;
    row_profile heading; /* the header, or the last title */
    row_profile first;   /* the first row after it */
    place comment;       /* the last one, where `np.savetxt` puts the header */
    size_t doubtful;     /* the line of a title that might have been data */
    bool named;          /* the heading holds the name of the column that was asked for */
} preamble;

/* 0 if `text` is no column number. */
static size_t column_number(const char *text, size_t columns) {
    if (text[strspn(text, "0123456789")] != '\0') return 0;
    unsigned long long position = strtoull(text, NULL, 10);
    return position <= columns ? (size_t)position : 0;
}

static size_t count_matches(const row_reader *rows, const char *name,
                            int (*compare)(const char *, const char *), size_t *column) {
    size_t matches = 0;
    for (size_t index = 0; index < rows->count; index++) {
        if (compare(rows_cell(rows, index), name) != 0) continue;
        *column = index;
        matches++;
    }
    return matches;
}

/* How many cells of the row are `name`, or else are so in another case; `*column` is the last. */
static size_t find_name(const row_reader *rows, const char *name, size_t *column) {
    size_t exact = count_matches(rows, name, strcmp, column);
    return exact ? exact : count_matches(rows, name, strcasecmp, column);
}

/* A name settles which row is the header, even where other names are numbers such as years. */
static bool names_the_column(const preamble *above, const row_reader *rows) {
    const char *name = above->source->column;
    size_t column = 0;
    return name && !column_number(name, above->survey->width) &&
           rows->count >= above->survey->extent && find_name(rows, name, &column) > 0;
}

/* Whether a row of text is bad data under `previous`, and not a header under a title. */
static bool continues_table(const preamble *above, const row_profile *previous,
                            const row_profile *row) {
    if (!previous->full || above->delimiter == ' ') return false;
    bool set_apart = previous->after.line != row->start.line;
    bool prose = previous->numbers == 0 && previous->words > previous->filled &&
                 previous->words > row->words;
    return previous->filled > row->filled ||
           (previous->filled == row->filled && !set_apart && !prose);
}

static void take_heading(preamble *above, const row_profile *row) {
    const row_profile *passed = above->heading.full ? &above->heading : &above->first;
    if (passed->full || (passed->numbers > 0 && 2 * passed->numbers >= passed->filled))
        above->doubtful = passed->start.line;
    above->heading = *row;
    above->first = (row_profile){0};
}

static void read_preamble(preamble *above, place text) {
    row_profile previous = {0};
    row_reader rows;
    rows_open(&rows, text, above->delimiter);
    while (rows_next(&rows)) {
        if (rows.kind == ROW_COMMENT) above->comment = rows.start;
        if (rows.filled == 0) continue;
        row_profile row = survey_profile(above->survey, &rows);
        bool may_head = !above->named && !continues_table(above, &previous, &row);
        bool is_data = row.numbers > 0 && row.texts == 0;
        previous = row;
        if (!above->named && (may_head || !is_data) && names_the_column(above, &rows)) {
            take_heading(above, &row);
            above->named = true;
        } else if (may_head && row.numbers == 0 && row.labels > 0) {
            take_heading(above, &row);
        } else {
            if (above->first.start.line == 0) above->first = row;
            if (is_data || above->named || (!may_head && row.numbers == 0)) break;
        }
    }
    rows_close(&rows);
}

static fc_status no_such_column(const char *name, const row_reader *header, size_t columns,
                                fc_error *error) {
    char names[240] = "";
    size_t used = 0;
    for (size_t column = 0; column < header->extent && used < sizeof names - 64; column++)
        used += (size_t)snprintf(names + used, sizeof names - used, "%s'%s'",
                                 column ? ", " : "the header has ",
                                 excerpt_of(rows_cell(header, column)).text);
    return fc_fail(error, FC_ERROR_NAME, "no column '%s': %s, and columns count from 1 to %zu",
                   excerpt_of(name).text, used ? names : "the table has no header", columns);
}

static place header_text(const preamble *above, const table_outline *outline) {
    if (outline->has_header) return above->heading.start;
    place comment = above->comment;
    if (comment.line == 0) return (place){outline->data.end, outline->data.end, 0};
    while (*comment.at++ != '#') continue;
    return comment;
}

static fc_status choose_column(const preamble *above, table_outline *outline, fc_error *error) {
    const char *name = above->source->column;
    row_reader header;
    rows_open(&header, header_text(above, outline), outline->delimiter);
    rows_next(&header);
    if (header.count < outline->columns || header.extent > outline->columns)
        header.count = header.extent = 0;
    size_t matches = find_name(&header, name, &outline->first);
    size_t position = column_number(name, outline->columns);
    fc_status status = FC_OK;
    if (matches > 1)
        status = fc_fail(error, FC_ERROR_NAME, "%zu columns are named '%s'; give its number",
                         matches, excerpt_of(name).text);
    else if (matches == 0 && position == 0)
        status = no_such_column(name, &header, outline->columns, error);
    else if (matches == 0)
        outline->first = position - 1;
    outline->last = outline->first;
    rows_close(&header);
    return status;
}

/* A heading of another width is a title if it is one cell, or prose that spaces cut into many. */
static bool is_header(const preamble *above) {
    const row_profile *heading = &above->heading;
    if (heading->start.line == 0) return false;
    if (above->named || heading->count == above->first.count) return true;
    if (above->first.extent <= heading->count && heading->extent <= above->survey->extent &&
        above->survey->extent <= heading->count)
        return true;
    return heading->count > 1 && above->delimiter != ' ';
}

static fc_status draw_outline(const preamble *above, place text, table_outline *outline,
                              fc_error *error) {
    if (above->first.start.line == 0)
        return fc_fail(error, FC_ERROR_FORMAT, "the table has no rows below its header");
    bool has_heading = above->heading.start.line > 0;
    bool has_header = is_header(above);
    const row_profile *model = has_header ? &above->heading : &above->first;
    size_t extent = above->survey->extent > model->extent ? above->survey->extent : model->extent;
    size_t columns = model->count < extent ? model->count : extent;
    *outline = (table_outline){.delimiter = above->delimiter,
                               .data = has_heading ? above->heading.after : text,
                               .has_header = has_header,
                               .has_title = has_heading && !has_header,
                               .starts_with_names = !has_header && above->first.labels > 0,
                               .columns = columns,
                               .model_line = model->start.line,
                               .last = columns - 1};
    return above->source->column ? choose_column(above, outline, error) : FC_OK;
}

fc_status outline_find(const table_source *source, place text, char delimiter,
                       table_outline *outline, fc_error *error) {
    table_survey survey;
    preamble above = {.source = source, .survey = &survey, .delimiter = delimiter};
    fc_status status = survey_table(text, delimiter, &survey, error);
    if (status == FC_OK) {
        read_preamble(&above, text);
        status = draw_outline(&above, text, outline, error);
    }
    if (status == FC_OK && above.doubtful) {
        char message[128];
        snprintf(message, sizeof message, "line %zu was taken for a title, and line %zu for the %s",
                 above.doubtful, above.heading.start.line,
                 outline->has_header ? "header" : "last title");
        source->warn(source->name, message);
    }
    free(survey.numeric.data);
    return status;
}
