#include "job.h"

#include <stdlib.h>
#include <string.h>

#include "base/report.h"
#include "destination.h"
#include "disk/paths.h"
#include "disk/process.h"
#include "holding.h"

enum { FIRST_OPERAND = 2 }; /* among the words, after the command and the formula */

#define STORE_BUDGET ((size_t)64 << 20)

char *spill_folder(const command_line *line) {
    const char *chosen = getenv("TMPDIR");
    if (chosen && *chosen) return must_have(strdup(chosen));
    char *output =
        destination_of(line->output_count > 0 ? line->outputs[0] : "-", line->format).path;
    char *target = follow_links(output);
    bool is_file = strcmp(output, "-") != 0 && !is_in_proc(target) &&
                   strncmp(target, "/dev/", strlen("/dev/")) != 0;
    char *folder = is_file ? folder_of(target) : must_have(strdup(scratch_folder()));
    free(target);
    free(output);
    return folder;
}

static void set_up(formula_job *job) {
    const command_line *line = job->line;
    job->spill_folder = spill_folder(line);
    process_set_temporary_folder(job->spill_folder);
    job->context = must_have(fc_context_new(NULL));
    fc_context_set_threads(job->context, line->threads);
    fc_context_set_memory_cap(job->context, line->memory_cap);
    fc_context_set_store_budget(job->context, STORE_BUDGET);
    fc_context_set_work_cap(job->context, line->work_cap);
    show_progress_as(job->context, "computing");
    fc_graph_options options = {
        .size = sizeof options, .context = job->context, .rules = line->rules};
    job->graph = must_have(fc_graph_new_with(&options));
}

static fc_status read_names(formula_job *job, fc_error *error) {
    size_t count = job->line->word_count - FIRST_OPERAND;
    job->names = must_have(fc_graph_allocate(job->graph, (count + 1) * sizeof(char *)));
    job->binding = (fc_bind_options){
        .size = sizeof job->binding, .known_names = job->names, .known_name_count = count};
    for (size_t i = 0; i < count; i++) {
        const char *word = job->line->words[FIRST_OPERAND + i];
        size_t length = strcspn(word, "=");
        if (length == 0 || word[length] == '\0')
            return fc_fail(error, FC_ERROR_VALUE,
                           "'%s' is not NAME=VALUE; quote a formula or a list that has spaces",
                           excerpt_of(word).text);
        char *name = must_have(fc_graph_allocate(job->graph, length + 1));
        job->names[i] = memcpy(name, word, length);
        name[length] = '\0';
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strcmp(job->names[earlier], name) == 0)
                return fc_fail(error, FC_ERROR_VALUE, "'%s' is given twice", excerpt_of(name).text);
    }
    return FC_OK;
}

/* The count of the formula's names, if this is none of them. */
static size_t index_of(const fc_formula *formula, const char *name) {
    size_t count = fc_formula_name_count(formula);
    size_t index = 0;
    while (index < count && strcmp(fc_formula_name(formula, index), name) != 0) index++;
    return index;
}

static fc_status load_operands(formula_job *job, bool with_elements, fc_error *error) {
    size_t count = fc_formula_name_count(job->formula);
    operand_set *given = &job->given;
    job->operands = must_have(calloc(count + 1, sizeof(fc_expr *)));
    *given = (operand_set){.graph = job->graph,
                           .spill_folder = job->spill_folder,
                           .unpack_cap = job->line->unpack_cap,
                           .dialect = job->line->dialect,
                           .operands = must_have(calloc(count + 1, sizeof(operand))),
                           .inputs = must_have(calloc(count + 1, sizeof(input_file)))};
    for (size_t i = 0; i < job->binding.known_name_count; i++) {
        const char *name = job->names[i];
        size_t index = index_of(job->formula, name);
        if (index == count) {
            report_warning(name, "the formula does not use this operand");
            continue;
        }
        bool assigned = fc_formula_name_use(job->formula, index) & FC_NAME_ASSIGNED;
        given->operands[given->count++] =
            (operand){.name = name,
                      .value = job->line->words[FIRST_OPERAND + i] + strlen(name) + 1,
                      .use = !with_elements ? USE_LAYOUT
                             : assigned     ? USE_WRITE
                                            : USE_READ};
    }
    fc_status status = operands_load(given, error);
    for (const operand *x = given->operands; x < given->operands + given->count; x++)
        job->operands[index_of(job->formula, x->name)] = x->leaf;
    return status;
}

fc_status job_run(const command_line *line, bool with_elements, job_action *action,
                  fc_error *error) {
    formula_job job = {.line = line};
    set_up(&job);
    fc_status status = read_names(&job, error);
    if (status == FC_OK) {
        job.formula = fc_formula_parse(job.context, line->words[1], strlen(line->words[1]), error);
        status = job.formula ? load_operands(&job, with_elements, error) : error->status;
    }
    if (status == FC_OK) status = action(&job, error);

    free(job.given.operands);
    free(job.given.inputs);
    free(job.operands);
    fc_graph_free(job.graph);
    fc_formula_free(job.formula);
    fc_context_free(job.context);
    free(job.spill_folder);
    return status;
}
