/* `fusecast eval`: runs a formula's passes, then delivers its values. */
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/report.h"
#include "commands.h"
#include "containers/stored.h"
#include "exact.h"
#include "fusecast/tree.h"
#include "job.h"
#include "result.h"

static fc_status run_statements(const fc_program *program, exactness *known, fc_error *error) {
    for (size_t i = 0; i < program->pass_count; i++) {
        const fc_pass *pass = &program->passes[i];
        if (exactness_check_pass(known, pass->assignments, pass->count, error) != FC_OK ||
            fc_assign_all(pass->assignments, pass->count, error) != FC_OK)
            return error->status;
    }
    return FC_OK;
}

static fc_status check_unpacking(const fc_program *program, fc_error *error) {
    fc_status status = FC_OK;
    for (size_t i = 0; i < program->pass_count; i++)
        for (size_t k = 0; k < program->passes[i].count && status == FC_OK; k++)
            status = stored_check_cap(program->passes[i].assignments[k].source, error);
    for (size_t i = 0; i < program->value_count && status == FC_OK; i++)
        status = stored_check_cap(program->values[i], error);
    return status;
}

static fc_status compute_results(const formula_result *results, size_t count,
                                 const exactness *known, fc_error *error) {
    for (size_t i = 0; i < count; i++)
        if (exactness_check(known, results[i].value, error) != FC_OK) return error->status;
    fc_assignment *pass = must_have(calloc(count + 1, sizeof *pass));
    size_t used = 0;
    for (size_t i = 0; i < count; i++)
        if (results[i].destination)
            pass[used++] =
                (fc_assignment){results[i].destination, results[i].value, FC_CASTING_SAFE};
    fc_status status = fc_assign_all(pass, used, error);
    free(pass);
    return status;
}

static fc_status check_replacing(const operand_set *given, const formula_result *result,
                                 fc_error *error) {
    for (input_file *input = given->inputs; input < given->inputs + given->input_count; input++) {
        if (!result->output.replaces || !input_is(input, &result->output.old)) continue;
        input->is_replaced = true;
        if (!input->surplus || result->place.container) continue;
        fc_fail(error, FC_ERROR_VALUE,
                "this input also holds %s, which replacing it would lose; write to another file",
                input->surplus);
        return blame(result->path, error);
    }
    return FC_OK;
}

/* After `x[0] = 1`, what is worth keeping is `x`. */
static const fc_expr *operand_around(const operand_set *given, const fc_expr *part) {
    const fc_expr *whole = whole_array_of(part);
    for (const operand *x = given->operands; x < given->operands + given->count; x++)
        if (whole_array_of(x->leaf) == whole) return x->leaf;
    return whole;
}

static const fc_expr *value_of(const formula_job *job, const fc_program *program, size_t index) {
    const fc_expr *value = program->values[index];
    if (program->in_place) value = operand_around(&job->given, value);
    return job->line->dtype ? fc_cast(value, job->line->dtype) : value;
}

static fc_status open_results(const formula_job *job, const fc_program *program,
                              formula_result *results, fc_error *error) {
    const command_line *line = job->line;
    size_t count = program->value_count;
    if (line->output_count > 0 && line->output_count != count)
        return fc_fail(error, FC_ERROR_VALUE,
                       "the formula has %zu value%s, so it takes as many -o, not %zu", count,
                       count == 1 ? "" : "s", line->output_count);
    if (line->header_count > 0 && line->header_count != count)
        return fc_fail(error, FC_ERROR_VALUE,
                       "the formula has %zu value%s, so it takes as many --names, not %zu", count,
                       count == 1 ? "" : "s", line->header_count);
    for (size_t i = 0; i < count; i++) {
        fc_status status = result_open(results, i, value_of(job, program, i), line, error);
        if (status == FC_OK) status = check_replacing(&job->given, &results[i], error);
        if (status != FC_OK) return status;
    }
    return FC_OK;
}

static fc_status check_inputs(const operand_set *given, fc_error *error) {
    for (size_t i = 0; i < given->input_count; i++)
        if (input_check_unchanged(&given->inputs[i], error) != FC_OK) return error->status;
    return FC_OK;
}

/* Nothing is printed from an input that has changed, and no file is published until all have been
 * written. */
static fc_status deliver_results(const operand_set *given, formula_result *results, size_t count,
                                 fc_error *error) {
    if (check_inputs(given, error) != FC_OK) return error->status;
    for (size_t i = 0; i < count; i++)
        if (result_write(results, i, count, error) != FC_OK) return error->status;
    if (check_inputs(given, error) != FC_OK) return error->status;
    /* Windows replaces no file that is open. */
    for (size_t i = 0; i < given->input_count; i++) input_let_go(&given->inputs[i]);
    for (size_t i = 0; i < count; i++)
        if (results[i].writer == &results[i] && output_publish(&results[i].output, error) != FC_OK)
            return blame(results[i].path, error);
    return FC_OK;
}

static void report_warnings(void) {
    unsigned warnings = fc_take_warnings();
    if (warnings & FC_WARNING_ZERO_DIVISION)
        report_warning("the formula", "an integer was divided by zero, which gives 0");
    if (warnings & FC_WARNING_INVALID_CAST)
        report_warning("the formula", "NaN, an infinity or a huge number was cast to an integer, "
                                      "which gives 0 or the end of its range");
    if (warnings & FC_WARNING_COMPLEX_CAST)
        report_warning("the formula", "a cast dropped the imaginary parts of complex numbers; take "
                                      "real() first to mean that");
    if (warnings & (FC_WARNING_EMPTY_MEAN | FC_WARNING_NO_FREEDOM | FC_WARNING_ALL_NAN))
        report_warning("the formula", "a slice had too few numbers for its statistic, once NaN and "
                                      "masked elements were left out");
}

static fc_status evaluate(const formula_job *job, fc_error *error) {
    const fc_program *program =
        fc_formula_bind(job->formula, job->graph, job->operands, &job->binding, error);
    if (!program) return error->status;
    size_t count = program->value_count;
    formula_result *results = must_have(calloc(count + 1, sizeof *results));
    exactness known = exactness_start(&job->given, job->line->words[1]);
    fc_status status = check_unpacking(program, error);
    if (status == FC_OK) status = open_results(job, program, results, error);
    if (status == FC_OK) status = run_statements(program, &known, error);
    if (status == FC_OK) status = compute_results(results, count, &known, error);
    if (status == FC_OK) status = deliver_results(&job->given, results, count, error);
    if (status == FC_OK) report_warnings();
    for (size_t i = 0; i < count; i++) result_close(&results[i]);
    exactness_end(&known);
    free(results);
    return status;
}

/* Adds to the library's message what only the command knows. A weak integer is exact, and so may
 * be too large for the array that it must become. */
static fc_status evaluate_or_advise(const formula_job *job, fc_error *error) {
    fc_status status = evaluate(job, error);
    if (status == FC_OK) return status;
    const operand_set *given = &job->given;
    if (status == FC_ERROR_IO || status == FC_ERROR_FORMAT) check_inputs(given, error);
    fc_error cause = *error;
    for (size_t i = 0; i < given->count && status == FC_ERROR_SHAPE; i++)
        if (given->operands[i].table.empty_line)
            return fc_fail(error, status,
                           "%s\n--empty-rows keep reads empty rows as missing values, and "
                           "--empty-rows skip passes over them.",
                           cause.message);
    if (status != FC_ERROR_OVERFLOW) return status;
    return fc_fail(error, status, "%s\nA cast such as float64(x) makes room for it.",
                   cause.message);
}

fc_status command_eval(const command_line *line, fc_error *error) {
    fc_status status = job_run(line, true, evaluate_or_advise, error);
    /* The library's last line may say how much of a store was written, all of which is gone. */
    char *last_line = status == FC_OK ? NULL : strrchr(error->message, '\n');
    if (last_line && strstr(last_line, "elements had been written")) *last_line = '\0';
    return status;
}
