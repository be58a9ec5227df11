/* Steps that call the user's code: functions, and array types without strided memory. */
#include <string.h>

#include "core/dtype.h"
#include "exec/job.h"

/* The user's code may have returned a status and left `error` as it was. */
static bool pass_on(fc_job *job, fc_status status, const fc_error *error, const char *name) {
    if (status == FC_OK) return true;
    if (status == FC_DECLINED) status = FC_ERROR_USER;
    fc_error *report = fc_job_fail(job, status);
    if (error->status == FC_OK) {
        fc_fail(report, status, "%s failed without saying why", name ? name : "a callback");
    } else if (report) {
        *report = *error;
        report->status = status;
    }
    return false;
}

static fc_status call_for_each(const fc_step *step, ptrdiff_t count, char *const *at,
                               fc_error *error) {
    const fc_call_node *call = step->as.user;
    const ptrdiff_t *strides = step->loops[0].strides;
    size_t size = fc_item_size(step->dtype);
    const void *operands[FC_CONFIG_ARITY];
    for (ptrdiff_t i = 0; i < count; i++) {
        for (int k = 1; k < step->place_count; k++) operands[k - 1] = at[k] + i * strides[k];
        /* The result's place may be an operand's, which the function could still be reading. */
        _Alignas(max_align_t) char result[FC_LARGEST_ITEM] = {0};
        fc_status status = call->signature->scalar(result, operands, call->function->data, error);
        if (status != FC_OK) return status;
        memcpy(at[0] + i * strides[0], result, size);
    }
    return FC_OK;
}

bool fc_call_user(fc_job *job, const fc_step *step, ptrdiff_t count, char *const *at) {
    const fc_call_node *call = step->as.user;
    fc_block_function *block = call->signature->block;
    fc_error error;
    error.status = FC_OK;
    fc_status status =
        block ? block(count, at[0], (const void *const *)at + 1, call->function->data, &error)
              : call_for_each(step, count, at, &error);
    return pass_on(job, status, &error, call->function->name);
}

bool fc_call_array(fc_job *job, const fc_step *step, ptrdiff_t count, char *const *at) {
    const fc_array *array = step->as.array;
    const fc_array_type *type = fc_array_type_of(array);
    int place = step->kind == FC_STEP_READ;
    fc_run run = {(ptrdiff_t)(uintptr_t)at[place], step->loops[0].strides[place], count};
    fc_error error;
    error.status = FC_OK;
    fc_status status = step->kind == FC_STEP_READ ? type->read(array, run, at[0], &error)
                                                  : type->write(array, run, at[1], &error);
    return pass_on(job, status, &error, type->name);
}

bool fc_call_kernel(fc_job *job, fc_strided_function *run, const fc_strided *kernel,
                    const fc_strided_block *block) {
    fc_error error;
    error.status = FC_OK;
    return pass_on(job, run(kernel, block, &error), &error, kernel->name);
}

bool fc_call_strided(fc_job *job, const fc_step *step, ptrdiff_t rows, ptrdiff_t columns,
                     char *const *at) {
    enum { SHORT_ROW = 8 };
    const fc_strided *kernel = step->as.strided;
    fc_strided_block block = {rows, columns, at, step->loops[1].strides, step->loops[0].strides};
    /* Starting a row costs as much as several elements. */
    if (columns < SHORT_ROW && rows > columns && !kernel->in_order)
        block = (fc_strided_block){columns, rows, at, block.column_strides, block.row_strides};
    return fc_call_kernel(job, kernel->run, kernel, &block);
}
