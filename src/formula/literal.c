/* Python's number literals. */
#include <stdlib.h>

#include "core/error.h"
#include "formula/parser.h"
#include "platform/bare/decimal.h"

/* Room for the "e-12345678" that follows the digits of a float. */
enum { EXPONENT_ROOM = 16 };
/* Further out than any run of digits in a formula can make up for. */
enum { HUGE_EXPONENT = 4 * FC_MAX_FORMULA_BYTES };

typedef struct scanner {
    const char *next, *end;
    char *digits; /* those read so far, without underscores */
    uint32_t count;
} scanner;

static unsigned digit_value(char c) {
    if (c >= '0' && c <= '9') return (unsigned)(c - '0');
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (unsigned)((c | 0x20) - 'a' + 10) : 16;
}

/* Takes `letter`, in either case, or a sign or point. */
static bool accept(scanner *s, char letter) {
    if (s->next == s->end || (*s->next | 0x20) != letter) return false;
    s->next++;
    return true;
}

/* Reads digits with single underscores between them, and returns how many. */
static uint32_t read_digits(scanner *s, unsigned base) {
    uint32_t first = s->count;
    while (s->next < s->end) {
        bool underscore = *s->next == '_' && (s->count > first || base != 10);
        if (digit_value(s->next[underscore]) >= base) break;
        s->digits[s->count++] = s->next[underscore];
        s->next += 1 + underscore;
    }
    return s->count - first;
}

static unsigned read_base(scanner *s) {
    static const struct {
        char letter;
        unsigned base;
    } prefixes[] = {{'x', 16}, {'o', 8}, {'b', 2}};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
        if (s->next[0] != '0' || (s->next[1] | 0x20) != prefixes[i].letter) continue;
        s->next += 2;
        return prefixes[i].base;
    }
    return 10;
}

static bool read_exponent(scanner *s, int *exponent) {
    bool negative = !accept(s, '+') && accept(s, '-');
    uint32_t first = s->count;
    bool any = read_digits(s, 10) > 0;
    int magnitude = 0;
    for (uint32_t i = first; i < s->count && magnitude < HUGE_EXPONENT; i++)
        magnitude = 10 * magnitude + (int)digit_value(s->digits[i]);
    s->count = first;
    *exponent += negative ? -magnitude : magnitude;
    return any;
}

/* strtod gets no point, whose spelling depends on the locale. A firmware's strtof would bring
 * malloc and double arithmetic with it. */
static fc_float nearest_float(const scanner *s, int exponent) {
    if (!FC_HAS_DTYPE(FC_FLOAT64)) return fc_float_of_digits(s->digits, (int)s->count, exponent);
    s->digits[s->count] = '\0';
    fc_append(s->digits + s->count, EXPONENT_ROOM, "e%d", exponent);
    return (fc_float)strtod(s->digits, NULL);
}

/* Reads what follows the first digits. */
static bool read_float(scanner *s, fc_term *term) {
    int exponent = accept(s, '.') ? -(int)read_digits(s, 10) : 0;
    if (accept(s, 'e') && !read_exponent(s, &exponent)) return false;
    bool imaginary = accept(s, 'j');
    term->as.number.dtype = fc_number_dtype(imaginary ? FC_NUMBER_COMPLEX : FC_NUMBER_FLOAT);
    term->as.number.value.parts[!imaginary] = 0;
    term->as.number.value.parts[imaginary] = nearest_float(s, exponent);
    return s->next == s->end;
}

static void set_integer(const scanner *s, unsigned base, fc_term *term) {
    int64_t value = 0;
    for (uint32_t i = 0; i < s->count; i++) {
        if (__builtin_mul_overflow(value, base, &value) ||
            __builtin_add_overflow(value, digit_value(s->digits[i]), &value)) {
            term->kind = FC_TERM_BIG_INTEGER;
            term->as.big.digits = s->digits;
            term->as.big.count = s->count;
            term->as.big.base = base;
            return;
        }
    }
    term->as.number.dtype = FC_INT64;
    term->as.number.value.integer = value;
}

/* NULL, or what is wrong with it. */
static const char *read_number(scanner *s, fc_term *term) {
    unsigned base = read_base(s);
    if (read_digits(s, base) && s->next == s->end) {
        set_integer(s, base, term);
        bool zero = term->kind == FC_TERM_NUMBER && term->as.number.value.integer == 0;
        if (base == 10 && s->digits[0] == '0' && !zero)
            return ": leave out the leading zeros, or write 0o before an octal integer";
        return NULL;
    }
    if (base != 10) return "";
    if (read_float(s, term)) return NULL;
    return s->next < s->end && *s->next != '_' ? "; a product needs its '*'" : "";
}

fc_term *fc_parse_number(fc_parser *parser, fc_extent literal) {
    const char *text = parser->source->text;
    scanner s = {.next = text + literal.begin, .end = text + literal.end};
    s.digits = fc_parser_take(parser, &parser->formula->arena,
                              literal.end - literal.begin + EXPONENT_ROOM);
    fc_term *term = s.digits ? fc_new_term(parser, FC_TERM_NUMBER, literal, NULL, 0) : NULL;
    if (!term) return NULL;
    const char *fault = read_number(&s, term);
    if (!fault) return term;
    FC_REFUSE(parser, literal.begin, "'%s' is not a number%s", FC_QUOTE(parser->source, literal),
              fault);
    return NULL;
}
