/* A parsed formula, told to a reader as it was written. */
#include <string.h>

#include "core/context.h"
#include "core/error.h"
#include "formula/binder.h"
#include "formula/lexer.h"
#include "fusecast/syntax.h"

typedef struct reading {
    const fc_formula *formula;
    fc_status (*visit)(const fc_syntax *term, void *data);
    void *data;
    fc_arena arena;
} reading;

static fc_syntax_kind kind_of(const fc_term *term) {
    if (term->kind == FC_TERM_ROUTINE && strchr(term->as.routine, '.')) return FC_SYNTAX_FUNCTION;
    if (term->written) return term->written->is_method ? FC_SYNTAX_METHOD : FC_SYNTAX_FUNCTION;
    switch (term->kind) {
    case FC_TERM_NAME:
    case FC_TERM_TARGET: return FC_SYNTAX_NAME;
    case FC_TERM_NUMBER:
    case FC_TERM_BIG_INTEGER: return FC_SYNTAX_NUMBER;
    case FC_TERM_STRING:
    case FC_TERM_FOREIGN: return FC_SYNTAX_STRING;
    case FC_TERM_DTYPE: return FC_SYNTAX_DTYPE;
    case FC_TERM_NONE: return FC_SYNTAX_NONE;
    case FC_TERM_ELLIPSIS: return FC_SYNTAX_ELLIPSIS;
    case FC_TERM_TUPLE: return FC_SYNTAX_TUPLE;
    case FC_TERM_LIST: return FC_SYNTAX_LIST;
    case FC_TERM_SLICE: return FC_SYNTAX_SLICE;
    case FC_TERM_KEYWORD: return FC_SYNTAX_KEYWORD;
    case FC_TERM_CALL: return FC_SYNTAX_OPERATOR;
    case FC_TERM_ROUTINE: return FC_SYNTAX_FUNCTION; /* `x.shape` is read as `shape(x)` */
    case FC_TERM_PART:
    case FC_TERM_TRANSPOSE: return FC_SYNTAX_ATTRIBUTE;
    default: return FC_SYNTAX_SUBSCRIPT;
    }
}

static fc_status tell(reading *r, fc_syntax syntax, fc_term *const *operands) {
    size_t *ids = FC_ARENA_NEW(&r->arena, size_t, syntax.count + 1);
    if (!ids) return FC_ERROR_MEMORY;
    for (size_t i = 0; i < syntax.count; i++) ids[i] = operands[i]->index;
    syntax.operands = ids;
    return r->visit(&syntax, r->data);
}

static fc_status tell_term(reading *r, const fc_term *term) {
    const fc_written_call *written = term->kind == FC_TERM_ROUTINE ? NULL : term->written;
    fc_extent word = written ? written->name : term->token;
    fc_syntax syntax = {.kind = kind_of(term),
                        .id = term->index,
                        .word = r->formula->source.text + word.begin,
                        .length = word.end - word.begin,
                        .count = written ? written->count : term->count,
                        .at = word.begin};
    if (syntax.kind == FC_SYNTAX_OPERATOR || syntax.kind == FC_SYNTAX_DTYPE) {
        syntax.word = syntax.kind == FC_SYNTAX_DTYPE ? fc_dtype_name(term->as.dtype)
                                                     : fc_op_name(term->as.op);
        syntax.length = strlen(syntax.word);
        syntax.in_parentheses = term->precedence == FC_BINDS_NOTHING;
    } else if (term->kind == FC_TERM_ROUTINE) {
        syntax.word = term->as.routine;
        syntax.length = strlen(syntax.word);
    } else if (syntax.kind == FC_SYNTAX_STRING) {
        syntax.word++;
        syntax.length -= 2;
    } else if (syntax.kind == FC_SYNTAX_ATTRIBUTE) {
        syntax.count = 1;
    } else if (term->kind == FC_TERM_NUMBER && !written) {
        syntax.dtype = term->as.number.dtype;
        syntax.number = &term->as.number.value;
    }
    return tell(r, syntax, written ? written->arguments : term->operands);
}

static fc_status tell_statement(reading *r, const fc_statement *statement) {
    for (const fc_term *term = statement->terms; term; term = term->next) {
        fc_status status = term->is_implied ? FC_OK : tell_term(r, term);
        if (status != FC_OK) return status;
    }
    if (!statement->target)
        return tell(r, (fc_syntax){FC_SYNTAX_EXPRESSION, .word = "", .count = 1},
                    &statement->value);
    fc_syntax_kind kind = fc_is_update(statement) ? FC_SYNTAX_UPDATE : FC_SYNTAX_ASSIGNMENT;
    return tell(r, (fc_syntax){kind, .word = "", .count = 2, .at = statement->at},
                (fc_term *[]){statement->target, statement->value});
}

fc_status fc_formula_read(const fc_formula *formula,
                          fc_status (*visit)(const fc_syntax *term, void *data), void *data) {
    if (!FC_ROOMY) return FC_ERROR_UNSUPPORTED;
    reading r = {formula, visit, data,
                 fc_arena_over(NULL, 0, &fc_context_or_default(NULL)->allocator)};
    fc_status status = FC_OK;
    for (const fc_statement *s = formula->statements; s && status == FC_OK; s = s->next)
        status = tell_statement(&r, s);
    fc_arena_free(&r.arena);
    return status;
}

/* Each array is a number of its own, so the binder has nothing to say about shapes or overlap. */
static const fc_expr **dummy_operands(fc_graph *graph, const fc_name_kind *kinds, size_t count) {
    const fc_expr **operands =
        (const fc_expr **)fc_graph_allocate(graph, (count + 1) * sizeof(void *));
    double *elements = fc_graph_allocate(graph, (count + 1) * sizeof *elements);
    if (!operands || !elements) return NULL;
    for (size_t i = 0; i < count; i++) {
        operands[i] = kinds[i] == FC_BOUND_TO_VALUE ? fc_int(graph, 0) : NULL;
        if (kinds[i] == FC_BOUND_TO_ARRAY)
            operands[i] = fc_wrap(graph, FC_FLOAT64, &elements[i], FC_SCALAR_SHAPE);
    }
    return operands;
}

fc_status fc_formula_check_names(const fc_formula *formula, const fc_name_kind *kinds,
                                 const fc_bind_options *options, fc_error *error) {
    if (!FC_ROOMY) return FC_ERROR_UNSUPPORTED;
    fc_error unwanted;
    fc_binder binder = {.formula = formula,
                        .graph = fc_graph_new(NULL),
                        .error = error ? error : &unwanted,
                        .explaining = true,
                        .names_only = true};
    if (binder.graph) binder.operands = dummy_operands(binder.graph, kinds, formula->name_count);
    fc_status status = FC_OK;
    if (!binder.operands)
        status = fc_out_of_memory(error);
    else if (!fc_bind(&binder, options))
        status = binder.error->status;
    fc_graph_free(binder.graph);
    return status;
}

void fc_formula_locate(const fc_formula *formula, size_t at, fc_error *error) {
    if (at <= formula->source.length) fc_locate(error, &formula->source, (uint32_t)at);
}
