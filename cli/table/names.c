#include "table/names.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/nearest.h"
#include "base/report.h"

size_t cells_before_names(const sample_row *row, char delimiter) {
    const char *first = row->cells[0].text;
    if (delimiter != ' ' || row->count < 2 || *first == '\0') return 0;
    size_t signs = row->is_comment && first[strspn(first, "#")] == '\0';
    const char *label = row->cells[signs].text;
    return signs + (row->count > signs + 1 && *label && label[strlen(label) - 1] == ':');
}

/* The caller frees it. */
static char *name_at(const sample_row *row, size_t column, char delimiter) {
    const char *text = row->cells[column].text;
    if (column == 0 && row->is_comment && text[strspn(text, "#")] != '\0')
        text += strspn(text, "#");
    if (delimiter == NO_DELIMITER && strncasecmp(text, "data:", strlen("data:")) == 0)
        text += strlen("data:");
    /* An apostrophe keeps a spreadsheet from taking a name for a formula. */
    if (text[0] == '\'' && text[1] && strchr("=+-@", text[1])) text++;
    size_t length = strlen(text);
    text = cell_trim(text, &length);
    bool quoted = row->is_comment && length >= 2 && text[0] == '"' && text[length - 1] == '"';
    return must_have(strndup(text + quoted, length - 2 * quoted));
}

/* 0 if the first `length` bytes are no column number. */
static size_t counted_column(const char *text, size_t length) {
    return length > 0 && strspn(text, "0123456789") == length ? strtoull(text, NULL, 10) : 0;
}

size_t highest_counted(const char *choice) {
    size_t highest = 0;
    for (const char *at = choice; at; at = strchr(at, ',') ? strchr(at, ',') + 1 : NULL) {
        size_t column = counted_column(at, strcspn(at, ","));
        if (column > highest) highest = column;
    }
    return highest;
}

size_t find_chosen_name(const sample_row *row, char delimiter, const char *choice) {
    size_t length = 0;
    for (; choice; choice = choice[length] ? choice + length + 1 : NULL) {
        length = strcspn(choice, ",");
        size_t counted = counted_column(choice, length);
        if (counted == 0 || counted > row->count) break;
    }
    size_t before = cells_before_names(row, delimiter);
    size_t found = NO_ROW;
    for (size_t column = before; choice && column < row->count && found == NO_ROW; column++) {
        char *name = name_at(row, column, delimiter);
        size_t size = strlen(name);
        if (size > 0 && strncasecmp(name, choice, size) == 0 &&
            (choice[size] == '\0' || choice[size] == ','))
            found = column - before;
        free(name);
    }
    return found;
}

static int compare_names(const void *a, const void *b, void *names) {
    char *const *of_column = (char *const *)names;
    return strcasecmp(of_column[*(const size_t *)a], of_column[*(const size_t *)b]);
}

column_names names_from(const sample_row *row, char delimiter, size_t unnamed) {
    size_t before = cells_before_names(row, delimiter);
    column_names names = {.count = unnamed + row->count - before};
    names.of_column = (char **)must_have(calloc(names.count, sizeof(char *)));
    names.sorted = must_have(calloc(names.count, sizeof(size_t)));
    for (size_t column = 0; column < names.count; column++) {
        names.sorted[column] = column;
        names.of_column[column] = column < unnamed
                                      ? must_have(strdup(""))
                                      : name_at(row, column - unnamed + before, delimiter);
    }
    qsort_r(names.sorted, names.count, sizeof(size_t), compare_names, (void *)names.of_column);
    return names;
}

void names_free(column_names *names) {
    for (size_t column = 0; column < names->count; column++) free(names->of_column[column]);
    free((void *)names->of_column);
    free(names->sorted);
    *names = (column_names){0};
}

/* How many columns are called `name`, or else are so in another letter case. */
static size_t look_up(const column_names *names, const char *name, size_t *column) {
    size_t low = 0;
    for (size_t high = names->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (strcasecmp(names->of_column[names->sorted[middle]], name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    size_t exact = 0;
    size_t alike = 0;
    for (;
         *name && low < names->count && strcasecmp(names->of_column[names->sorted[low]], name) == 0;
         low++, alike++) {
        bool is_exact = strcmp(names->of_column[names->sorted[low]], name) == 0;
        if (is_exact || exact == 0) *column = names->sorted[low];
        exact += is_exact;
    }
    return exact ? exact : alike;
}

static fc_status no_such_column(const column_names *names, const char *name, size_t columns,
                                fc_error *error) {
    char list[240] = "";
    size_t used = 0;
    for (size_t column = 0; column < names->count && used < sizeof list - 64; column++)
        if (*names->of_column[column])
            used += (size_t)snprintf(list + used, sizeof list - used, "%s'%s'",
                                     used ? ", " : "the header has ",
                                     excerpt_of(names->of_column[column]).text);
    const char *nearest = counted_column(name, strlen(name))
                              ? NULL
                              : nearest_name(name, names->of_column, names->count);
    return fc_fail(error, FC_ERROR_NAME,
                   "no column '%s': %s, and columns count from 1 to %zu%s%s%s",
                   excerpt_of(name).text, used ? list : "the table has no header", columns,
                   nearest ? "; the nearest is '" : "", excerpt_of(nearest ? nearest : "").text,
                   nearest ? "'" : "");
}

/* A name may itself hold commas, so the longest that the header has is taken. Cuts it off `list`,
 * and returns how many columns have it. */
static size_t take_name(const column_names *names, char *list, size_t *column) {
    enum { MOST_COMMAS = 16 };
    size_t ends[MOST_COMMAS + 1] = {strcspn(list, ",")};
    size_t last = 0;
    for (; last < MOST_COMMAS && list[ends[last]]; last++)
        ends[last + 1] = ends[last] + 1 + strcspn(list + ends[last] + 1, ",");
    for (;; last--) {
        char cut = list[ends[last]];
        list[ends[last]] = '\0';
        size_t matches = look_up(names, list + strspn(list, " "), column);
        if (matches > 0 || last == 0) return matches;
        list[ends[last]] = cut;
    }
}

fc_status names_choose(const column_names *names, const char *choice, size_t columns,
                       byte_buffer *chosen, bool *by_digits, fc_error *error) {
    char *list = must_have(strdup(choice));
    const char *end = list + strlen(list);
    fc_status status = FC_OK;
    for (char *name = list; name <= end && status == FC_OK; name += strlen(name) + 1) {
        size_t column = 0;
        size_t matches = take_name(names, name, &column);
        name += strspn(name, " ");
        size_t counted = counted_column(name, strlen(name));
        bool counts = counted >= 1 && counted <= columns;
        *by_digits |= matches == 1 && counts && column != counted - 1;
        if (matches > 1)
            status = fc_fail(error, FC_ERROR_NAME, "%zu columns are named '%s'; give its number",
                             matches, excerpt_of(name).text);
        else if (matches == 0 && !counts)
            status = no_such_column(names, name, columns, error);
        *(size_t *)buffer_extend(chosen, sizeof column) = matches ? column : counted - 1;
    }
    free(list);
    return status;
}
