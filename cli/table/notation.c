#include "table/notation.h"

#include <string.h>

static char other_mark(char mark) { return mark == '.' ? ',' : '.'; }

/* Dollars, pounds and yen are written with a decimal point. */
static bool goes_with_point(const char *currency) {
    return currency && (strcmp(currency, "$") == 0 || strcmp(currency, "\xc2\xa3") == 0 ||
                        strcmp(currency, "\xc2\xa5") == 0);
}

void evidence_add(notation_evidence *evidence, const char *cell) {
    spelling point;
    spelling comma;
    if (!strpbrk(cell, ".,")) return;
    bool with_point = cell_spell(cell, '.', &point);
    bool with_comma = cell_spell(cell, ',', &comma) &&
                      !(with_point && point.grouped && goes_with_point(point.currency));
    if (with_point == with_comma) return;
    char mark = with_point ? '.' : ',';
    if (!evidence->mark) evidence->mark = mark;
    evidence->conflicts |= evidence->mark != mark;
    if (evidence->mark == mark) evidence->grouping |= with_point ? point.grouped : comma.grouped;
}

static fc_status unreadable(const char *cell, char mark, fc_error *error) {
    if (!cell_is_number(cell))
        return fc_fail(error, FC_ERROR_TYPE, "'%s' is not a number", excerpt_of(cell).text);
    return fc_fail(error, FC_ERROR_FORMAT, "'%s' does not fit the table's decimal %s",
                   excerpt_of(cell).text, mark == '.' ? "point" : "comma");
}

static fc_status note_sign(column_notation *own, const spelling *spelt, fc_error *error) {
    const char *sign = spelt->is_percent ? "%" : spelt->currency;
    if (!own->sign) own->sign = sign;
    if (!sign || strcmp(own->sign, sign) == 0) return FC_OK;
    return fc_fail(error, FC_ERROR_FORMAT, "the column mixes currencies or units, %s and %s",
                   own->sign, sign);
}

fc_status notation_read(table_notation *notation, column_notation *own, const char *cell,
                        size_t line, number *result, fc_error *error) {
    notation_evidence *known = &notation->known;
    if (number_parse_plain(cell, known->mark, result)) {
        if (!known->mark) own->has_hundreds |= strlen(cell + (*cell == '-')) == 3;
        notation->beside_hundreds |= own->has_hundreds && own->has_doubts;
        return FC_OK;
    }
    const char *punctuation = strpbrk(cell, ".,");
    if (punctuation && !known->grouping) evidence_add(known, cell);
    char mark = (char)(known->mark ? known->mark : punctuation ? *punctuation : '.');
    spelling spelt;
    spelling rival;
    if (!cell_spell(cell, mark, &spelt)) return unreadable(cell, mark, error);

    bool sure = !punctuation || (known->mark && (!spelt.grouped || known->grouping));
    if (!sure && cell_spell(cell, other_mark(mark), &rival)) {
        doubtful_cell *first = &notation->doubts[*punctuation == ','];
        if (!first->line)
            *first = (doubtful_cell){excerpt_of(cell), line, own->column, spelt.currency != NULL};
        own->has_doubts = true;
        notation->beside_hundreds |= own->has_hundreds;
    }
    if (number_parse(spelt.plain, result)) return note_sign(own, &spelt, error);
    return fc_fail(error, FC_ERROR_OVERFLOW, "'%s' is too large for float64",
                   excerpt_of(cell).text);
}

/* Without other evidence, semicolons go with decimal commas, and other delimiters with points. A
 * spreadsheet, which saves neither spaces nor bare commas in a number, may have shown thousands. */
static bool is_usual(const table_notation *notation, char mark, char delimiter) {
    if (notation->doubts[mark == ','].is_money || mark != (delimiter == ';' ? ',' : '.'))
        return false;
    return delimiter == ',' || delimiter == ' ' || !notation->beside_hundreds;
}

fc_status notation_settle(table_notation *notation, notation_evidence others, char delimiter,
                          bool *read_again, fc_error *error) {
    notation_evidence *known = &notation->known;
    if (!notation->doubts[0].line && !notation->doubts[1].line) return FC_OK;
    if (!others.conflicts && others.mark && (!known->mark || known->mark == others.mark)) {
        known->mark = others.mark;
        known->grouping |= others.grouping;
    }
    for (const char *mark = ".,"; *mark; mark++) {
        const doubtful_cell *doubt = &notation->doubts[*mark == ','];
        if (!doubt->line) continue;
        if (!known->mark && is_usual(notation, *mark, delimiter)) known->mark = *mark;
        if (known->mark == *mark) continue;
        if (!known->grouping)
            return fc_fail(error, FC_ERROR_FORMAT,
                           "line %zu, column %zu: '%s' is ambiguous: the '%c' may mark decimals or "
                           "thousands; give --decimal point or --decimal comma",
                           doubt->line, doubt->column + 1, doubt->text.text, *mark);
        *read_again = true;
    }
    return FC_OK;
}
