/* The table of a formula's names, and what each statement does with them. */
#include <math.h>
#include <string.h>

#include "core/hash.h"
#include "formula/parser.h"

enum { FIRST_CAPACITY = 8 };

const fc_constant fc_constants[] = {{"pi", (fc_float)3.141592653589793, false},
                                    {"e", (fc_float)2.718281828459045, true},
                                    {"inf", INFINITY, false},
                                    {"nan", NAN, false},
                                    {NULL, 0, false}};

static const fc_float *constant_named(const fc_source *source, fc_extent name, bool prefixed) {
    for (const fc_constant *constant = fc_constants; constant->name; constant++)
        if (fc_extent_is(source, name, constant->name) && (prefixed || !constant->needs_prefix))
            return &constant->value;
    return NULL;
}

static uint32_t *table_entry(const fc_formula *formula, const char *text, size_t length) {
    /* Seeded with an address, so that no fixed text has names that all collide. */
    size_t hash = fc_hash_bytes((uintptr_t)formula->name_table, text, length);
    for (;; hash++) {
        uint32_t *entry = &formula->name_table[hash & (2 * formula->name_capacity - 1)];
        if (!*entry) return entry;
        const fc_name *name = &formula->names[*entry - 1];
        if (name->length == length && memcmp(name->text, text, length) == 0) return entry;
    }
}

uint32_t fc_find_name(const fc_formula *formula, const char *text) {
    return formula->name_count ? *table_entry(formula, text, strlen(text)) - 1 : FC_NO_NAME;
}

static bool grow(fc_parser *parser) {
    fc_formula *formula = parser->formula;
    size_t capacity = formula->name_capacity ? 2 * formula->name_capacity : FIRST_CAPACITY;
    size_t table_bytes = 2 * capacity * sizeof(uint32_t);
    fc_name *names = fc_parser_take(parser, &formula->arena, capacity * sizeof *names);
    uint32_t *table = names ? fc_parser_take(parser, &formula->arena, table_bytes) : NULL;
    if (!table) return false;

    for (uint32_t i = 0; i < formula->name_count; i++) names[i] = formula->names[i];
    formula->names = names;
    formula->name_table = memset(table, 0, table_bytes);
    formula->name_capacity = (uint32_t)capacity;
    for (uint32_t i = 0; i < formula->name_count; i++)
        *table_entry(formula, names[i].text, names[i].length) = i + 1;
    return true;
}

static fc_name *intern(fc_parser *parser, fc_term *term) {
    fc_formula *formula = parser->formula;
    if (formula->name_count == formula->name_capacity && !grow(parser)) return NULL;
    const char *text = parser->source->text + term->token.begin;
    uint32_t length = term->token.end - term->token.begin;
    uint32_t *entry = table_entry(formula, text, length);
    if (!*entry) {
        char *copy = fc_parser_take(parser, &formula->arena, length + 1);
        if (!copy || !fc_count_node(parser, term->token.begin)) return NULL;
        memcpy(copy, text, length);
        copy[length] = '\0';
        formula->names[formula->name_count] =
            (fc_name){.text = copy,
                      .length = length,
                      .constant = constant_named(parser->source, term->token, false)};
        *entry = ++formula->name_count;
    }
    term->as.name = *entry - 1;
    return &formula->names[term->as.name];
}

/* `np.pi` is the constant whatever `pi` is bound to. */
static bool resolve_numpy_constant(fc_parser *parser, fc_term *term) {
    const fc_float *constant = constant_named(parser->source, term->token, true);
    if (!constant)
        return fc_fail_at(parser->error, parser->source, term->token.begin, FC_ERROR_NAME,
                          "formulas have np.pi, np.e, np.inf and np.nan, not np.%s",
                          FC_QUOTE(parser->source, term->token));
    term->kind = FC_TERM_NUMBER;
    term->as.number.dtype = FC_WIDEST_FLOAT;
    term->as.number.value.parts[0] = *constant;
    return true;
}

static bool resolve(fc_parser *parser, const fc_statement *statement, fc_term *term) {
    if (term->in_numpy) return resolve_numpy_constant(parser, term);
    fc_name *name = intern(parser, term);
    if (!name) return false;
    if (term->kind == FC_TERM_TARGET) return true;
    if (name->definition)
        name->definition->last_read = statement->index;
    else
        name->use |= name->constant ? FC_NAME_READ : FC_NAME_READ | FC_NAME_REQUIRED;
    return true;
}

bool fc_resolve_names(fc_parser *parser, fc_statement *statement) {
    for (fc_term *term = statement->terms; term; term = term->next) {
        bool is_name = term->kind == FC_TERM_NAME || term->kind == FC_TERM_TARGET;
        if (is_name && !resolve(parser, statement, term)) return false;
    }
    if (!statement->target) return true;
    fc_name *name = &parser->formula->names[statement->assigned->as.name];
    name->use |= FC_NAME_ASSIGNED;
    if (statement->target == statement->assigned) name->definition = statement;
    return true;
}

size_t fc_formula_name_count(const fc_formula *formula) { return formula->name_count; }

const char *fc_formula_name(const fc_formula *formula, size_t index) {
    return index < formula->name_count ? formula->names[index].text : NULL;
}

unsigned fc_formula_name_use(const fc_formula *formula, size_t index) {
    return index < formula->name_count ? formula->names[index].use : 0;
}
