/* Error nodes. */
#include <string.h>

#include "expr/call.h"
#include "platform/platform.h"

#define TEXT_OF(number) #number
#define VALUE_TEXT(macro) TEXT_OF(macro)

static const fc_failure no_memory = {.status = FC_ERROR_MEMORY, .message = "out of memory"};
static const fc_failure no_operand = {.status = FC_ERROR_VALUE, .message = "an operand is NULL"};
static const fc_failure no_room = {.status = FC_ERROR_LIMIT,
                                   .message =
                                       "a graph holds at most " VALUE_TEXT(FC_MAX_NODES) " nodes"};

static const fc_expr no_memory_node = {.size = 1, .as.failure = &no_memory};
static const fc_expr no_room_node = {.size = 1, .as.failure = &no_room};
const fc_expr fc_missing_node = {.size = 1, .as.failure = &no_operand};

const fc_expr *fc_no_node(const fc_graph *graph) {
    return graph && fc_visible_nodes(graph) >= FC_MAX_NODES ? &no_room_node : &no_memory_node;
}

fc_status fc_report(const fc_failure *failure, fc_error *error) {
    fc_fail(error, failure->status, "%s", failure->message);
    if (error) {
        error->line = failure->line;
        error->column = failure->column;
    }
    return failure->status;
}

typedef struct failure_record {
    fc_failure failure;
    fc_call call;
    char message[];
} failure_record;

/* Of `attempt`, only the graph and the operands are used unless `keep_call` is set. */
static const fc_expr *failed_node(const fc_call *attempt, bool keep_call, const char *operation,
                                  const fc_error *error) {
    const char *end = memchr(error->message, '\0', sizeof error->message);
    size_t length = end ? (size_t)(end - error->message) : sizeof error->message - 1;
    fc_expr *node = fc_node_new(attempt->graph, FC_EXPR_ERROR, attempt->operands, attempt->count,
                                sizeof(failure_record) + length + 1);
    if (!node) return fc_no_node(attempt->graph);

    failure_record *record = (failure_record *)(node + 1);
    memcpy(record->message, error->message, length);
    record->message[length] = '\0';
    record->call = *attempt;
    record->call.operands = node->operands;
    /* An error node whose status read as success would be evaluated. */
    record->failure =
        (fc_failure){.status = error->status > FC_DECLINED ? error->status : FC_ERROR_USER,
                     .line = error->line,
                     .column = error->column,
                     .message = record->message,
                     .call = keep_call ? &record->call : NULL,
                     .operation = operation};
    node->as.failure = &record->failure;
    return node;
}

const fc_expr *fc_error_node(fc_graph *graph, const fc_error *error) {
    if (!error) return &fc_missing_node;
    return failed_node(&(fc_call){.graph = graph}, false, NULL, error);
}

const fc_expr *fc_refuse_call(const fc_call *call, const fc_error *error) {
    return failed_node(call, true, fc_call_name(call), error);
}

const fc_expr *fc_refuse_on(const fc_expr *x, const char *operation, const fc_error *error) {
    fc_call attempt = {.graph = x->graph, .operands = &x, .count = 1};
    return failed_node(&attempt, false, operation, error);
}

const fc_expr *fc_refuse(fc_graph *graph, fc_status status, const char *format, ...) {
    fc_error error = {.status = status};
    va_list arguments;
    va_start(arguments, format);
    fc_platform_format(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    return fc_error_node(graph, &error);
}

const fc_expr *fc_own_node(fc_graph *graph, const fc_expr *x, const char *maker) {
    if (fc_failed(x) || x->graph == graph) return x;
    return fc_refuse(graph, FC_ERROR_VALUE, "%s returned a node of another graph", maker);
}
