/* Operator-precedence parsing. Operands, and the operators and brackets that wait for them, are on
 * two stacks in the parser's arenas, so no text can make it use more of the C stack. */
#include "core/config.h"
#include "formula/parser.h"

typedef enum waiter_kind {
    /* Operators. */
    INFIX,
    PREFIX,
    KEYWORD,
    COLON,
    IF,
    ELSE,
    /* Brackets, and the expression as a whole. */
    GROUP,
    LIST,
    CALL,
    SUBSCRIPT,
    WHOLE
} waiter_kind;

typedef struct waiter waiter;
struct waiter {
    waiter_kind kind;
    fc_precedence precedence; /* FC_BINDS_NOTHING for a bracket */
    fc_extent extent;
    fc_op op;
    waiter *below;
    waiter *outer; /* the rest is for brackets */
    uint32_t entry_count;
    bool has_comma;
    fc_callee callee;
};

typedef struct machine {
    fc_parser *parser;
    fc_term *operands;
    waiter *waiters;
    waiter *bracket; /* the innermost */
    waiter *spare;
    uint32_t nesting, waiting;
    bool wants_operand;
} machine;

/* ---- The stacks ---- */

static bool push_operand(machine *m, fc_term *term) {
    if (!term) return false;
    term->below = m->operands;
    m->operands = term;
    m->wants_operand = false;
    return true;
}

static void pop_operands(machine *m, fc_term **terms, uint32_t count) {
    while (count--) {
        terms[count] = m->operands;
        m->operands = m->operands->below;
    }
}

static bool push_waiter(machine *m, waiter value) {
    fc_parser *parser = m->parser;
    /* Each waiting operator will be a node, so too many of them are refused before they are. */
    if (++m->waiting > FC_MAX_NODES + 3 * FC_MAX_NESTING) {
        parser->node_count = FC_MAX_NODES;
        return fc_count_node(parser, value.extent.begin);
    }
    waiter *top = m->spare ? m->spare : fc_parser_take(parser, &parser->scratch, sizeof *top);
    if (!top) return false;
    if (m->spare) m->spare = top->below;
    *top = value;
    top->below = m->waiters;
    m->waiters = top;
    m->wants_operand = true;
    return true;
}

static waiter pop_waiter(machine *m) {
    waiter *top = m->waiters;
    m->waiters = top->below;
    m->waiting--;
    top->below = m->spare;
    m->spare = top;
    return *top;
}

/* Makes the current token wait as an operator, and moves past it. */
static bool push_operator(machine *m, waiter_kind kind, fc_op op, fc_precedence precedence) {
    waiter value = {.kind = kind, .precedence = precedence, .op = op};
    value.extent = m->parser->token.extent;
    return push_waiter(m, value) && fc_advance(m->parser);
}

/* ---- Applying operators ---- */

void fc_refuse_bitwise(fc_error *error, const fc_source *source, const fc_term *side) {
    char symbol = source->text[side->token.begin];
    fc_fail_at(error, source, side->token.begin, FC_ERROR_SYNTAX,
               "'%c' binds tighter than a comparison, so this would compare with %s; put each "
               "comparison in parentheses, as in (a > 0) %c (b < 5)",
               symbol, FC_QUOTE(source, side->extent), symbol);
}

/* `a < b` and then `< c` is `a < b and b < c`, with `b` computed once. */
static fc_term *extend_chain(fc_parser *parser, const waiter *comparison, fc_term *const *sides) {
    const fc_term *link = sides[0]->as.op == FC_LOGICAL_AND ? sides[0]->operands[1] : sides[0];
    fc_term *compared[] = {link->operands[0], link->operands[1], sides[1]};
    for (size_t i = 0; i < 3; i++) {
        if (!fc_is_bitwise(compared[i]->precedence)) continue;
        fc_refuse_bitwise(parser->error, parser->source, compared[i]);
        return NULL;
    }
    fc_term *both[] = {sides[0],
                       fc_new_call(parser, comparison->op, comparison->extent, compared + 1, 2)};
    return both[1] ? fc_new_call(parser, FC_LOGICAL_AND, comparison->extent, both, 2) : NULL;
}

static fc_term *extend_slice(fc_parser *parser, const waiter *colon, fc_term *const *sides) {
    if (sides[0]->kind != FC_TERM_SLICE)
        return fc_new_term(parser, FC_TERM_SLICE, colon->extent, sides, 2);
    if (sides[0]->count == 3) {
        FC_REFUSE(parser, colon->extent.begin, "a slice has at most three parts: start:stop:step");
        return NULL;
    }
    fc_term *parts[] = {sides[0]->operands[0], sides[0]->operands[1], sides[1]};
    return fc_new_term(parser, FC_TERM_SLICE, colon->extent, parts, 3);
}

static fc_term *apply(machine *m, const waiter *w) {
    fc_parser *parser = m->parser;
    fc_term *x[3];
    switch (w->kind) {
    case PREFIX: pop_operands(m, x, 1); return fc_new_call(parser, w->op, w->extent, x, 1);
    case KEYWORD:
        pop_operands(m, x, 1);
        return fc_new_term(parser, FC_TERM_KEYWORD, w->extent, x, 1);
    case COLON: pop_operands(m, x, 2); return extend_slice(parser, w, x);
    case IF: fc_refuse_token(parser, "'else'"); return NULL;
    case ELSE:
        pop_operands(m, x, 3);
        return fc_new_call(parser, FC_WHERE, w->extent, (fc_term *[]){x[1], x[0], x[2]}, 3);
    default:
        pop_operands(m, x, 2);
        if (w->precedence == FC_BINDS_COMPARISON && x[0]->precedence == FC_BINDS_COMPARISON)
            return extend_chain(parser, w, x);
        return fc_new_call(parser, w->op, w->extent, x, 2);
    }
}

/* Applies the waiting operators that bind tighter than `precedence`. */
static bool apply_above(machine *m, fc_precedence precedence) {
    while (m->waiters->precedence > precedence) {
        waiter top = pop_waiter(m);
        if (!push_operand(m, apply(m, &top))) return false;
        m->operands->precedence = (uint8_t)top.precedence;
    }
    return true;
}

/* ---- Brackets ---- */

static bool open_bracket(machine *m, waiter bracket) {
    fc_parser *parser = m->parser;
    bracket.extent = parser->token.extent;
    bracket.outer = m->bracket;
    if (++m->nesting > FC_MAX_NESTING)
        return fc_fail_at(parser->error, parser->source, bracket.extent.begin, FC_ERROR_LIMIT,
                          "the formula nests more than %d deep", FC_MAX_NESTING);
    if (!push_waiter(m, bracket)) return false;
    m->bracket = m->waiters;
    return fc_advance(parser);
}

static bool end_entry(machine *m) {
    m->bracket->entry_count++;
    return apply_above(m, FC_BINDS_NOTHING);
}

/* What the entries between a pair of brackets come to. */
static fc_term *gather(machine *m, const waiter *bracket) {
    fc_parser *parser = m->parser;
    uint32_t count = bracket->entry_count;
    fc_term *few[4];
    fc_term **entries =
        count <= 4 ? few
                   : (fc_term **)fc_parser_take(parser, &parser->scratch, count * sizeof(void *));
    if (!entries) return NULL;
    pop_operands(m, entries, count);

    if (bracket->kind == CALL) return fc_parse_call(parser, bracket->callee, entries, count);
    if (bracket->kind == LIST)
        return fc_new_term(parser, FC_TERM_LIST, bracket->extent, entries, count);
    fc_term *inside = count == 1 && !bracket->has_comma
                          ? entries[0]
                          : fc_new_term(parser, FC_TERM_TUPLE, bracket->extent, entries, count);
    if (!inside || bracket->kind != SUBSCRIPT) return inside;
    pop_operands(m, few, 1);
    return fc_parse_subscript(parser, few[0], bracket->extent, inside);
}

static bool closes(const machine *m) {
    waiter_kind kind = m->bracket->kind;
    fc_token_kind token = m->parser->token.kind;
    if (kind == WHOLE) return false;
    return token == (kind == LIST || kind == SUBSCRIPT ? FC_TOKEN_CLOSE_SQUARE : FC_TOKEN_CLOSE);
}

static bool close_bracket(machine *m) {
    waiter bracket = pop_waiter(m);
    m->bracket = bracket.outer;
    m->nesting--;
    if (!push_operand(m, gather(m, &bracket))) return false;
    fc_term *term = m->operands;
    term->precedence = FC_BINDS_NOTHING;
    uint32_t begin = bracket.kind == CALL ? bracket.callee.begin : bracket.extent.begin;
    if (begin < term->extent.begin) term->extent.begin = begin;
    term->extent.end = m->parser->token.extent.end;
    return fc_advance(m->parser);
}

static bool refuse(const machine *m, const char *expected) {
    fc_parser *parser = m->parser;
    uint32_t opening = m->bracket->extent.begin;
    if (parser->token.kind == FC_TOKEN_END && m->bracket->kind != WHOLE)
        return FC_REFUSE(parser, opening, "this '%c' is never closed",
                         parser->source->text[opening]);
    return fc_refuse_token(parser, expected);
}

/* ---- Where an operand is due ---- */

static bool read_name_after_dot(fc_parser *parser, fc_extent *name) {
    if (!fc_advance(parser)) return false;
    *name = parser->token.extent;
    return parser->token.kind == FC_TOKEN_NAME ? fc_advance(parser)
                                               : fc_refuse_token(parser, "a name after '.'");
}

static bool read_name(machine *m) {
    fc_parser *parser = m->parser;
    fc_extent name = parser->token.extent;
    uint32_t begin = name.begin;
    if (!fc_advance(parser)) return false;
    if (parser->token.kind == FC_TOKEN_ASSIGN && m->waiters->kind == CALL) {
        waiter keyword = {.kind = KEYWORD, .precedence = FC_BINDS_KEYWORD, .extent = name};
        return push_waiter(m, keyword) && fc_advance(parser);
    }

    bool in_numpy =
        parser->token.kind == FC_TOKEN_DOT &&
        (fc_extent_is(parser->source, name, "np") || fc_extent_is(parser->source, name, "numpy"));
    if (in_numpy && !read_name_after_dot(parser, &name)) return false;
    if (parser->token.kind == FC_TOKEN_OPEN) {
        fc_callee callee = {name, in_numpy ? FC_CALLEE_NUMPY : FC_CALLEE_BARE, begin};
        return open_bracket(m, (waiter){.kind = CALL, .callee = callee});
    }
    bool is_none = in_numpy && fc_extent_is(parser->source, name, "newaxis");
    if (!push_operand(m, fc_new_term(parser, is_none ? FC_TERM_NONE : FC_TERM_NAME, name, NULL, 0)))
        return false;
    m->operands->in_numpy = in_numpy;
    m->operands->extent.begin = begin;
    return true;
}

static bool read_atom(machine *m, fc_term_kind kind) {
    fc_parser *parser = m->parser;
    if (!push_operand(m, fc_new_term(parser, kind, parser->token.extent, NULL, 0))) return false;
    if (kind == FC_TERM_NUMBER) {
        m->operands->as.number.dtype = FC_BOOL;
        m->operands->as.number.value.truth = parser->token.kind == FC_TOKEN_TRUE;
    }
    return fc_advance(parser);
}

/* The current token starts no operand, which is right in `x[:2]`, `x[1:]`, `f()` and `(a,)`. */
static bool read_omission(machine *m) {
    fc_token token = m->parser->token;
    waiter_kind top = m->waiters->kind;
    bool ends_part = token.kind == FC_TOKEN_COLON || token.kind == FC_TOKEN_COMMA || closes(m);
    if ((top == SUBSCRIPT && token.kind == FC_TOKEN_COLON) || (top == COLON && ends_part)) {
        fc_extent nothing = {token.extent.begin, token.extent.begin};
        return push_operand(m, fc_new_term(m->parser, FC_TERM_NONE, nothing, NULL, 0));
    }
    if (m->waiters == m->bracket && closes(m) && (top != SUBSCRIPT || m->bracket->entry_count))
        return close_bracket(m);
    return refuse(m, "a value");
}

static bool read_operand(machine *m) {
    fc_parser *parser = m->parser;
    fc_token token = parser->token;
    switch (token.kind) {
    case FC_TOKEN_NAME: return read_name(m);
    case FC_TOKEN_NUMBER:
        return push_operand(m, fc_parse_number(parser, token.extent)) && fc_advance(parser);
    case FC_TOKEN_TRUE:
    case FC_TOKEN_FALSE: return read_atom(m, FC_TERM_NUMBER);
    case FC_TOKEN_NONE: return read_atom(m, FC_TERM_NONE);
    case FC_TOKEN_ELLIPSIS: return read_atom(m, FC_TERM_ELLIPSIS);
    case FC_TOKEN_STRING: return read_atom(m, FC_TERM_STRING);
    case FC_TOKEN_OPEN: return open_bracket(m, (waiter){.kind = GROUP});
    case FC_TOKEN_OPEN_SQUARE: return open_bracket(m, (waiter){.kind = LIST});
    case FC_TOKEN_PREFIX:
        if (token.op == FC_LOGICAL_NOT && m->waiters->precedence > FC_BINDS_NOT)
            return FC_REFUSE(parser, token.extent.begin, "here 'not' needs parentheses: (not x)");
        return push_operator(m, PREFIX, token.op, token.precedence);
    case FC_TOKEN_INFIX:
        if (token.precedence != FC_BINDS_SUM) return refuse(m, "a value");
        return push_operator(m, PREFIX, token.op == FC_ADD ? FC_POSITIVE : FC_NEGATIVE,
                             FC_BINDS_SIGN);
    default: return read_omission(m);
    }
}

/* ---- After an operand ---- */

static bool read_attribute(machine *m) {
    fc_extent name;
    if (!read_name_after_dot(m->parser, &name)) return false;
    if (m->parser->token.kind == FC_TOKEN_OPEN) {
        fc_callee callee = {name, FC_CALLEE_METHOD, name.begin};
        return open_bracket(m, (waiter){.kind = CALL, .callee = callee, .entry_count = 1});
    }
    fc_term *object;
    pop_operands(m, &object, 1);
    return push_operand(m, fc_parse_attribute(m->parser, object, name));
}

static bool read_conditional(machine *m) {
    fc_parser *parser = m->parser;
    if (!apply_above(m, FC_BINDS_CONDITIONAL)) return false;
    bool else_is_due = m->waiters->kind == IF;
    if (parser->token.kind == FC_TOKEN_IF)
        return else_is_due ? fc_refuse_token(parser, "'else'")
                           : push_operator(m, IF, FC_WHERE, FC_BINDS_CONDITIONAL);
    if (!else_is_due) return FC_REFUSE(parser, parser->token.extent.begin, "'else' has no 'if'");
    m->waiters->kind = ELSE;
    m->wants_operand = true;
    return fc_advance(parser);
}

static bool read_operator(machine *m) {
    fc_parser *parser = m->parser;
    fc_token token = parser->token;
    waiter_kind bracket = m->bracket->kind;
    switch (token.kind) {
    case FC_TOKEN_INFIX:
        /* Only `**` groups from the right. */
        return apply_above(m, token.precedence - (token.precedence != FC_BINDS_POWER)) &&
               push_operator(m, INFIX, token.op, token.precedence);
    case FC_TOKEN_IF:
    case FC_TOKEN_ELSE: return read_conditional(m);
    case FC_TOKEN_DOT: return read_attribute(m);
    case FC_TOKEN_OPEN_SQUARE: return open_bracket(m, (waiter){.kind = SUBSCRIPT});
    case FC_TOKEN_COMMA:
        if (!end_entry(m)) return false;
        m->bracket->has_comma = m->wants_operand = true;
        return fc_advance(parser);
    case FC_TOKEN_OPEN:
        return FC_REFUSE(parser, token.extent.begin,
                         "only a name can be called; a product needs its '*'");
    case FC_TOKEN_ASSIGN:
        return FC_REFUSE(parser, token.extent.begin, "cannot assign here; to compare, write '=='");
    default:
        if (token.kind == FC_TOKEN_COLON && bracket == SUBSCRIPT)
            return apply_above(m, FC_BINDS_KEYWORD) &&
                   push_operator(m, COLON, FC_NO_OP, FC_BINDS_SLICE);
        if (closes(m)) return end_entry(m) && close_bracket(m);
        if (bracket == WHOLE) return refuse(m, "an operator");
        return refuse(m, bracket == GROUP || bracket == CALL ? "an operator or ')'"
                                                             : "an operator or ']'");
    }
}

static bool is_over(const machine *m) {
    if (m->bracket->kind != WHOLE) return false;
    fc_token_kind next = m->parser->token.kind;
    bool complete = !m->wants_operand || (m->waiters == m->bracket && m->bracket->has_comma);
    return complete &&
           (fc_ends_statement(next) || next == FC_TOKEN_ASSIGN || next == FC_TOKEN_UPDATE);
}

fc_term *fc_parse_expression(fc_parser *parser) {
    waiter whole = {.kind = WHOLE, .extent = parser->token.extent};
    machine m = {.parser = parser, .waiters = &whole, .bracket = &whole, .wants_operand = true};
    while (!is_over(&m))
        if (!(m.wants_operand ? read_operand(&m) : read_operator(&m))) return NULL;
    return m.wants_operand || end_entry(&m) ? gather(&m, &whole) : NULL;
}
