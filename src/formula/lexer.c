#include "formula/lexer.h"

#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

typedef struct spelling {
    const char *text;
    fc_token_kind kind;
    fc_op op;
    fc_precedence precedence;
} spelling;

#define PLAIN(text, KIND)                                                                          \
    { text, FC_TOKEN_##KIND, FC_NO_OP, FC_BINDS_NOTHING }
#define INFIX(text, OP, BINDS)                                                                     \
    { text, FC_TOKEN_INFIX, FC_##OP, FC_BINDS_##BINDS }

/* A symbol comes before any that it starts with. */
static const spelling symbols[] = {
    INFIX("+", ADD, SUM),
    INFIX("-", SUBTRACT, SUM),
    INFIX("**", POWER, POWER),
    INFIX("*", MULTIPLY, PRODUCT),
    INFIX("//", FLOOR_DIVIDE, PRODUCT),
    INFIX("/", DIVIDE, PRODUCT),
    INFIX("%", REMAINDER, PRODUCT),
    INFIX("<<", LEFT_SHIFT, SHIFT),
    INFIX(">>", RIGHT_SHIFT, SHIFT),
    INFIX("&", BITWISE_AND, BITWISE_AND),
    INFIX("^", BITWISE_XOR, BITWISE_XOR),
    INFIX("|", BITWISE_OR, BITWISE_OR),
    INFIX("==", EQUAL, COMPARISON),
    INFIX("!=", NOT_EQUAL, COMPARISON),
    INFIX("<=", LESS_EQUAL, COMPARISON),
    INFIX(">=", GREATER_EQUAL, COMPARISON),
    INFIX("<", LESS, COMPARISON),
    INFIX(">", GREATER, COMPARISON),
    {"~", FC_TOKEN_PREFIX, FC_INVERT, FC_BINDS_SIGN},
    PLAIN("(", OPEN),
    PLAIN(")", CLOSE),
    PLAIN("[", OPEN_SQUARE),
    PLAIN("]", CLOSE_SQUARE),
    PLAIN(",", COMMA),
    PLAIN(":", COLON),
    PLAIN(";", SEMICOLON),
    PLAIN("\n", NEWLINE),
    PLAIN("\r", NEWLINE),
    PLAIN("=", ASSIGN),
    PLAIN("...", ELLIPSIS),
    PLAIN(".", DOT),
};

static const spelling keywords[] = {
    INFIX("and", LOGICAL_AND, AND),
    INFIX("or", LOGICAL_OR, OR),
    {"not", FC_TOKEN_PREFIX, FC_LOGICAL_NOT, FC_BINDS_NOT},
    PLAIN("if", IF),
    PLAIN("else", ELSE),
    PLAIN("True", TRUE),
    PLAIN("False", FALSE),
    PLAIN("None", NONE),
};

/* What other languages and typeset text have, and what a formula has in its place. */
static const struct {
    const char *text, *instead;
} foreign[] = {
    {"&&", "and"},     {"||", "or"},      {"!", "not"},      {"?", "x if condition else y"},
    {"{", "("},        {"\u2212", "-"},   {"\u2013", "-"},   {"\u00d7", "*"},
    {"\u00b7", "*"},   {"\u22c5", "*"},   {"\u2217", "*"},   {"\u00f7", "/"},
    {"\u2264", "<="},  {"\u2265", ">="},  {"\u2260", "!="},  {"\u221a", "sqrt(x)"},
    {"\u2026", "..."}, {"\u00b2", "**2"}, {"\u00b3", "**3"}, {"\u221e", "inf"},
};

static bool starts_with(const char *text, const char *start) {
    return *text == *start && strncmp(text, start, strlen(start)) == 0;
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static bool is_name_character(uint32_t c) {
    /* Outside ASCII, anything but the blocks of spaces, punctuation and symbols. */
    static const uint32_t others[][2] = {
        {0x80, 0xa9},     {0xab, 0xb4},     {0xb6, 0xb9},     {0xbb, 0xbf},     {0xd7, 0xd7},
        {0xf7, 0xf7},     {0x2000, 0x2070}, {0x2072, 0x207e}, {0x2080, 0x208f}, {0x20a0, 0x20cf},
        {0x2190, 0x2bff}, {0x3000, 0x3004}, {0x3008, 0x3020}, {0xfe10, 0xfe6f}, {0xfeff, 0xff0f},
        {0xff1a, 0xff20}, {0xff3b, 0xff3e}, {0xff5b, 0xff64}, {0xffe0, 0xffff}, {0x1f000, 0x1faff}};
    if (c < 0x80) return c == '_' || is_digit((char)c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
    for (size_t i = 0; i < COUNT(others); i++)
        if (c >= others[i][0] && c <= others[i][1]) return false;
    return true;
}

/* Text that was pasted from a page or saved by an editor has more kinds of space than ASCII. */
static bool is_space(uint32_t c) {
    return c == ' ' || c == '\t' || c == '\f' || c == 0xa0 || (c >= 0x2000 && c <= 0x200b) ||
           c == 0x202f || c == 0x3000 || c == 0xfeff;
}

static uint32_t line_break_length(const char *text) {
    if (text[0] == '\r') return text[1] == '\n' ? 2 : 1;
    return text[0] == '\n';
}

/* The bytes of one space, comment or line break that means nothing here. */
static uint32_t blank_length(const fc_lexer *lexer, const char *text) {
    if (*text == '#') return (uint32_t)strcspn(text, "\r\n");
    if (*text == '\\' && line_break_length(text + 1)) return 1 + line_break_length(text + 1);
    if (lexer->depth && line_break_length(text)) return 1;
    uint32_t character;
    uint32_t bytes = fc_decode(text, &character);
    return is_space(character) ? bytes : 0;
}

static uint32_t name_length(const char *text) {
    for (uint32_t length = 0;;) {
        uint32_t character;
        uint32_t bytes = fc_decode(text + length, &character);
        if (!bytes || !is_name_character(character)) return length;
        length += bytes;
    }
}

static uint32_t digits_length(const char *text) { return (uint32_t)strspn(text, "0123456789_"); }

/* Takes in any letters that follow, so that `2x` is one malformed number. */
static uint32_t number_length(const char *text) {
    uint32_t length = digits_length(text);
    if (text[length] == '.') length += 1 + digits_length(text + length + 1);
    const char *rest = text + length;
    if ((rest[0] | 0x20) == 'e' && (rest[1] == '+' || rest[1] == '-') && is_digit(rest[2]))
        length += 2;
    return length + name_length(text + length);
}

static uint32_t string_length(const char *text) {
    uint32_t inside = (uint32_t)strcspn(text + 1, *text == '"' ? "\"\r\n" : "'\r\n");
    return text[1 + inside] == *text ? inside + 2 : 0;
}

static bool take(fc_lexer *lexer, fc_token *token, spelling found, uint32_t length) {
    *token = (fc_token){found.kind, {lexer->at, lexer->at + length}, found.op, found.precedence};
    lexer->at += length;
    return true;
}

static bool take_word(fc_lexer *lexer, fc_token *token, uint32_t length) {
    fc_extent word = {lexer->at, lexer->at + length};
    for (size_t i = 0; i < COUNT(keywords); i++)
        if (fc_extent_is(lexer->source, word, keywords[i].text))
            return take(lexer, token, keywords[i], length);
    return take(lexer, token, (spelling)PLAIN(NULL, NAME), length);
}

/* `unit price` is a name, whose token is what lies between the backticks. */
static bool take_quoted_name(fc_lexer *lexer, fc_token *token, fc_error *error) {
    const char *name = lexer->source->text + lexer->at + 1;
    uint32_t length = 0;
    for (uint32_t character, bytes; (bytes = fc_decode(name + length, &character)); length += bytes)
        if (character < ' ' || character == '`') break;
    if (!length || name[length] != '`')
        return fc_fail_at(error, lexer->source, lexer->at, FC_ERROR_SYNTAX,
                          "this backtick needs a name and another backtick after it");
    lexer->at++;
    take(lexer, token, (spelling)PLAIN(NULL, NAME), length);
    lexer->at++;
    return true;
}

static bool take_symbol(fc_lexer *lexer, fc_token *token, spelling symbol) {
    uint32_t length = (uint32_t)strlen(symbol.text);
    if (symbol.kind == FC_TOKEN_INFIX && symbol.precedence > FC_BINDS_COMPARISON &&
        lexer->source->text[lexer->at + length] == '=') {
        symbol.kind = FC_TOKEN_UPDATE;
        length++;
    }
    if (symbol.kind == FC_TOKEN_OPEN || symbol.kind == FC_TOKEN_OPEN_SQUARE) lexer->depth++;
    if ((symbol.kind == FC_TOKEN_CLOSE || symbol.kind == FC_TOKEN_CLOSE_SQUARE) && lexer->depth)
        lexer->depth--;
    return take(lexer, token, symbol, length);
}

static bool refuse_character(const fc_lexer *lexer, fc_error *error) {
    const fc_source *source = lexer->source;
    const char *text = source->text + lexer->at;
    for (size_t i = 0; i < COUNT(foreign); i++)
        if (starts_with(text, foreign[i].text))
            return fc_fail_at(error, source, lexer->at, FC_ERROR_SYNTAX,
                              "formulas have no '%s'; write '%s'", foreign[i].text,
                              foreign[i].instead);

    uint32_t character;
    const char *cause = NULL;
    if (!fc_decode(text, &character) || !character) cause = "the formula is not UTF-8 text";
    if (*text == '"' || *text == '\'') cause = "this quotation mark is never closed";
    if (*text == '@')
        cause = "formulas have no matrix product; write sum(a[:, :, None] * b, axis=1)";
    if (*text == '@' && name_length(text + 1) && (!lexer->at || !name_length(text - 1)))
        cause = "a name needs no '@': leave it out, and pass the value under that name";
    if (cause) return fc_fail_at(error, source, lexer->at, FC_ERROR_SYNTAX, "%s", cause);

    /* By its number, since it may not show. */
    char number[8] = "";
    for (int i = 0, digits = 4 + (character > 0xffff) + (character > 0xfffff); i < digits; i++)
        number[i] = "0123456789ABCDEF"[character >> 4 * (digits - 1 - i) & 15];
    return fc_fail_at(error, source, lexer->at, FC_ERROR_SYNTAX, "unexpected character U+%s",
                      number);
}

bool fc_next_token(fc_lexer *lexer, fc_token *token, fc_error *error) {
    const char *text = lexer->source->text + lexer->at;
    for (uint32_t blank; (blank = blank_length(lexer, text)); text += blank) lexer->at += blank;

    if (lexer->at == lexer->source->length)
        return take(lexer, token, (spelling)PLAIN(NULL, END), 0);
    if (is_digit(text[0]) || (text[0] == '.' && is_digit(text[1])))
        return take(lexer, token, (spelling)PLAIN(NULL, NUMBER), number_length(text));
    if ((*text == '"' || *text == '\'') && string_length(text))
        return take(lexer, token, (spelling)PLAIN(NULL, STRING), string_length(text));
    if (*text == '`') return take_quoted_name(lexer, token, error);
    uint32_t word = name_length(text);
    if (word) return take_word(lexer, token, word);
    if (!starts_with(text, "&&") && !starts_with(text, "||"))
        for (size_t i = 0; i < COUNT(symbols); i++)
            if (starts_with(text, symbols[i].text)) return take_symbol(lexer, token, symbols[i]);
    return refuse_character(lexer, error);
}
