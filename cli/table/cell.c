#include "table/cell.h"

#include <ctype.h>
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
    if (*length > 0 && isalnum((unsigned char)text[*length - 1]) &&
        (isalnum((unsigned char)*text) || *text == '-'))
        return text;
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

static const char *copy_sign(const char *at, char **out) {
    if (*at == '+' || *at == '-') {
        *(*out)++ = *at;
        return at + 1;
    }
    if (strncmp(at, MINUS_SIGN, strlen(MINUS_SIGN)) != 0) return at;
    *(*out)++ = '-';
    return at + strlen(MINUS_SIGN);
}

bool cell_spell(const char *cell, char mark, spelling *result) {
    const char *end = cell + strlen(cell);
    if (end - cell >= LONGEST_NUMBER) return false;
    char *out = result->plain;
    const char *at = copy_sign(cell, &out);
    size_t digits = count_digits(at);
    bool may_group = digits >= 1 && digits <= 3 && *at != '0';
    result->grouped = false;
    for (size_t size = 0;; at += size, digits = 3) {
        memcpy(out, at, digits);
        out += digits;
        at += digits;
        size = may_group ? thousands_mark(at, end, mark) : 0;
        if (size == 0) break;
        result->grouped |= *at == '.' || *at == ',';
    }
    while (*at) {
        if (*at == '.' && mark != '.') return false;
        char copied = *at++;
        *out++ = (char)(copied == mark ? '.' : copied);
        if (copied == 'e' || copied == 'E') at = copy_sign(at, &out);
    }
    *out = '\0';
    return is_number(result->plain);
}

bool cell_is_number(const char *cell) {
    spelling spelt;
    return cell_spell(cell, '.', &spelt) || cell_spell(cell, ',', &spelt);
}

bool starts_with_error_code(const char *text, size_t length) {
    static const char *const codes[] = {"#N/A",   "#DIV/0!", "#VALUE!", "#REF!",
                                        "#NAME?", "#NUM!",   "#NULL!",  "#SPILL!",
                                        "#CALC!", "#ERROR!", NULL};
    return prefix_among(codes, text, length) > 0;
}

bool cell_resembles_data(const char *cell) {
    static const char *const missing[] = {"n/a", "null", "none", "<na>", "-", "--", "?", ".", NULL};
    static const char *const prefixes[] = {"$", "\u20ac", "\xc2\xa3", "+", "-", MINUS_SIGN, "(",
                                           "<", ">",      "~",        "'", "=", "\"",       NULL};
    size_t length = strlen(cell);
    /* In any other case than this, the two letters may well be sodium. */
    if (strcmp(cell, "NA") == 0 || starts_with_error_code(cell, length)) return true;
    for (const char *const *word = missing; *word; word++)
        if (strcasecmp(cell, *word) == 0) return true;
    for (size_t size = 0; (size = prefix_among(prefixes, cell, length)) > 0; length -= size)
        cell += size;
    /* "12 kg" is data, and "2024 results" a title. */
    const char *space = strchr(cell, ' ');
    return isdigit((unsigned char)*cell) && (!space || strlen(space + 1) <= 3);
}
