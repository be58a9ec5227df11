#include "table/cell.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"

#define MINUS_SIGN "\u2212"
#define NO_BREAK_SPACE "\xc2\xa0"

static const char *const blanks[] = {" ",      "\t",     NO_BREAK_SPACE, "\u2009",
                                     "\u202f", "\u200b", "\ufeff",       NULL};
static const char *const apostrophes[] = {"'", "\u2019", NULL};

/* The length of the one of `choices` that `text` starts with, or 0. */
static size_t prefix_among(const char *const *choices, const char *text, size_t length) {
    for (; length > 0 && *choices; choices++) {
        if (**choices != *text) continue;
        size_t size = strlen(*choices);
        if (size <= length && memcmp(text, *choices, size) == 0) return size;
    }
    return 0;
}

static size_t trailing_blank(const char *text, size_t length) {
    for (size_t size = 1; size <= 3 && size <= length; size++)
        if (prefix_among(blanks, text + length - size, size) == size) return size;
    return 0;
}

const char *cell_trim(const char *text, size_t *length) {
    if (is_trimmed(text, *length)) return text;
    for (size_t size = 0; (size = prefix_among(blanks, text, *length)) > 0; *length -= size)
        text += size;
    for (size_t size = 0; (size = trailing_blank(text, *length)) > 0;) *length -= size;
    return text;
}

static size_t count_digits(const char *text) {
    size_t count = 0;
    while (text[count] >= '0' && text[count] <= '9') count++;
    return count;
}

/* The length of the thousands mark here, if exactly three digits follow it. */
static size_t thousands_mark(const char *at, const char *end, char decimal_mark) {
    if (*at == decimal_mark || *at == '\t') return 0;
    size_t size = *at == '.' || *at == ',';
    if (size == 0) size = prefix_among(blanks, at, (size_t)(end - at));
    if (size == 0) size = prefix_among(apostrophes, at, (size_t)(end - at));
    return count_digits(at + size) == 3 ? size : 0;
}

/* ---- Numbers ---- */

static const char *const minus_signs[] = {"-", MINUS_SIGN, NULL};

/* Longer signs come before those that they start with. */
static const char *const currencies[] = {
    "$",       "\xc2\xa3", "\xc2\xa5", "\u20ac", "US$",    "CA$",    "C$",     "AU$",    "A$",
    "NZ$",     "HK$",      "R$",       "\u20b9", "\u20a9", "\u20bd", "\u20ba", "\u20aa", "\uffe5",
    "z\u0142", "K\u010d",  "kr",       "USD",    "EUR",    "GBP",    "CHF",    "JPY",    "CAD",
    "AUD",     "SEK",      "NOK",      "DKK",    "PLN",    NULL};

/* What a spreadsheet shows around the digits, as in "-$5", "($5)" or "5,0 %". */
typedef struct trimmings {
    const char *at, *end;
    int signs;
    bool negative;
} trimmings;

static size_t take_front(trimmings *cell, const char *const *choices) {
    size_t size = prefix_among(choices, cell->at, (size_t)(cell->end - cell->at));
    cell->at += size;
    return size;
}

static bool take_back(trimmings *cell, const char *suffix) {
    size_t size = strlen(suffix);
    bool found =
        (size_t)(cell->end - cell->at) > size && memcmp(cell->end - size, suffix, size) == 0;
    if (found) cell->end -= size;
    return found;
}

static void take_blanks(trimmings *cell) {
    size_t length = (size_t)(cell->end - cell->at);
    cell->at = cell_trim(cell->at, &length);
    cell->end = cell->at + length;
}

static void take_sign(trimmings *cell) {
    bool negative = take_front(cell, minus_signs) > 0;
    bool positive = !negative && *cell->at == '+';
    if (!negative && !positive && *cell->at == '(' && take_back(cell, ")")) {
        cell->at++;
        negative = true;
    }
    cell->at += positive;
    cell->signs += negative || positive;
    cell->negative |= negative;
}

static const char *take_currency(trimmings *cell) {
    size_t length = (size_t)(cell->end - cell->at);
    if (length < 2 || (isdigit((unsigned char)*cell->at) && isdigit((unsigned char)cell->end[-1])))
        return NULL;
    for (const char *const *sign = currencies; *sign; sign++) {
        trimmings rest = *cell;
        if (!take_front(&rest, (const char *const[]){*sign, NULL}) && !take_back(&rest, *sign))
            continue;
        take_blanks(&rest);
        /* "US$5" and "5 US$" both have "$" in them. */
        if (rest.at == rest.end || isalpha((unsigned char)rest.end[-1])) continue;
        *cell = rest;
        return *sign;
    }
    return NULL;
}

static bool take_trimmings(trimmings *cell, spelling *result) {
    take_sign(cell);
    result->is_percent = take_back(cell, "%");
    result->currency = result->is_percent ? NULL : take_currency(cell);
    if (result->is_percent || result->currency) {
        take_blanks(cell);
        take_sign(cell);
    }
    /* Banks write "80.50-". A whole number with a dash is more often a range, as in "65-". */
    if (strpbrk(cell->at, ".,") && take_back(cell, "-")) {
        cell->signs++;
        cell->negative = true;
    }
    return cell->signs <= 1;
}

/* Copies the digits before the decimal mark, without their thousands marks. India groups them in
 * twos, but for the last three: 12,34,567. */
static char *copy_whole_part(trimmings *cell, char mark, char *out, spelling *result) {
    size_t digits = count_digits(cell->at);
    bool may_group = digits >= 1 && digits <= 3 && *cell->at != '0';
    for (;;) {
        memcpy(out, cell->at, digits);
        out += digits;
        cell->at += digits;
        size_t size = may_group ? thousands_mark(cell->at, cell->end, mark) : 0;
        bool lakh = may_group && digits <= 2 && mark == '.' && result->currency &&
                    *cell->at == ',' && count_digits(cell->at + 1) == 2 && cell->at[3] == ',';
        if (size == 0 && !lakh) return out;
        result->grouped |= *cell->at == '.' || *cell->at == ',';
        cell->at += lakh ? 1 : size;
        digits = lakh ? 2 : 3;
    }
}

/* Copies the rest, and returns the exponent or the end. NULL if it is no number. */
static char *copy_fraction(trimmings *cell, char mark, char *out) {
    if (cell->at < cell->end && *cell->at == mark) {
        *out++ = '.';
        for (cell->at++; isdigit((unsigned char)*cell->at);) *out++ = *cell->at++;
    }
    char *exponent = out;
    if (cell->at < cell->end && strchr("eEdD", *cell->at)) {
        *out++ = 'e';
        cell->at++;
        if (take_front(cell, minus_signs))
            *out++ = '-';
        else if (*cell->at == '+')
            cell->at++;
        while (isdigit((unsigned char)*cell->at)) *out++ = *cell->at++;
    }
    *out = '\0';
    return cell->at == cell->end ? exponent : NULL;
}

/* "nan", "True" and "(1+2j)", which have no other spelling but for the decimal mark. */
static bool spell_as_it_is(const char *cell, char mark, spelling *result) {
    char *out = result->plain;
    size_t minus = prefix_among(minus_signs, cell, strlen(cell));
    if (minus) *out++ = '-';
    for (const char *at = cell + minus; *at; at++) {
        if (*at == '.' && mark != '.') return false;
        *out++ = (char)(*at == mark ? '.' : *at);
    }
    *out = '\0';
    return is_number(result->plain);
}

bool cell_spell(const char *text, char mark, spelling *result) {
    size_t length = strlen(text);
    result->grouped = result->is_percent = false;
    result->currency = NULL;
    if (length == 0 || length >= LONGEST_NUMBER) return false;
    if (spell_as_it_is(text, mark, result)) return true;
    trimmings cell = {text, text + length, 0, false};
    if (!strpbrk(text, "0123456789") || !take_trimmings(&cell, result)) return false;
    char *out = result->plain;
    if (cell.negative) *out++ = '-';
    char *exponent = copy_fraction(&cell, mark, copy_whole_part(&cell, mark, out, result));
    if (!exponent || !is_number(result->plain)) return false;
    /* Moving the exponent rounds once, where dividing by 100 would round twice. */
    if (result->is_percent) {
        long power = *exponent ? strtol(exponent + 1, NULL, 10) : 0;
        snprintf(exponent, EXPONENT_ROOM, "e%ld", power < -99999 ? power : power - 2);
    }
    return true;
}

bool cell_is_number(const char *cell) {
    spelling spelt;
    return cell_spell(cell, '.', &spelt) || (strchr(cell, ',') && cell_spell(cell, ',', &spelt)) ||
           (strchr(cell, '.') && cell_spell(cell, ',', &spelt));
}

/* ---- Text ---- */

static const char *const error_codes[] = {"#N/A N/A", "#N/A",    "#NA",    "#NV",     "#DIV/0!",
                                          "#VALUE!",  "#WERT!",  "#REF!",  "#NAME?",  "#NUM!",
                                          "#NULL!",   "#SPILL!", "#CALC!", "#ERROR!", NULL};

bool is_among(const char *text, const char *const *words) {
    int first = tolower((unsigned char)*text);
    for (; *words; words++)
        if (first == tolower((unsigned char)**words) && strcasecmp(text, *words) == 0) return true;
    return false;
}

bool starts_with_error_code(const char *text) {
    for (const char *const *code = error_codes; *code; code++)
        if (strncasecmp(text, *code, strlen(*code)) == 0 &&
            !isalnum((unsigned char)text[strlen(*code)]))
            return true;
    return false;
}

static bool is_run_of(const char *const *signs, const char *text) {
    size_t length = strlen(text);
    for (size_t size = 0; (size = prefix_among(signs, text, length)) > 0; length -= size)
        text += size;
    return length == 0;
}

bool cell_is_missing(const char *cell, const table_dialect *dialect) {
    static const char *const words[] = {
        "NA",   "N/A", "N.A.",    "<NA>",    "NaT",     "null",     "(null)",
        "none", "nil", "missing", "\\N",     "?",       ".",        "..",
        "...",  ":",   "1.#IND",  "-1.#IND", "1.#QNAN", "-1.#QNAN", NULL};
    static const char *const strokes[] = {"*", "-", "\u2013", "\u2014", MINUS_SIGN, NULL};
    for (size_t i = 0; i < dialect->missing_count; i++)
        if (strcasecmp(cell, dialect->missing[i]) == 0) return true;
    return *cell &&
           (is_among(cell, words) || is_among(cell, error_codes) || is_run_of(strokes, cell));
}

size_t count_of(const char *text, int (*is_wanted)(int)) {
    size_t count = 0;
    for (; *text; text++) count += is_wanted((unsigned char)*text) != 0;
    return count;
}

static bool is_code(const char *cell) {
    static const char *const prefixes[] = {"$", "\u20ac", "\xc2\xa3", "+", "-", MINUS_SIGN, "(",
                                           "<", ">",      "~",        "'", "=", "\"",       NULL};
    size_t length = strlen(cell);
    if (length > 1 && cell[strspn(cell, "#")] == '\0') return true;
    for (size_t size = 0; (size = prefix_among(prefixes, cell, length)) > 0; length -= size)
        cell += size;
    /* "12 kg" is data, and "2024 results" a title. */
    const char *space = strchr(cell, ' ');
    return isdigit((unsigned char)*cell) &&
           (!space || strlen(space + 1) <= 3 || count_of(cell, isdigit) > count_of(cell, isalpha));
}

cell_kind cell_kind_of(const char *cell, const table_dialect *dialect) {
    if (*cell == '\0') return CELL_EMPTY;
    if (cell_is_number(cell)) return CELL_NUMBER;
    /* Among names, "Na" is sodium. Among numbers, it is read as missing all the same. */
    if (cell_is_missing(cell, dialect) && strcmp(cell, "Na") != 0) return CELL_MISSING;
    return is_code(cell) ? CELL_CODE : CELL_LABEL;
}
