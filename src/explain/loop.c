/* A compiled loop in words. */
#include "explain/explainer.h"
#include "plan/plan.h"

enum { MOST_INSTRUCTIONS = 40 };

static void tell_load(fc_text *text, const fc_instruction *load) {
    fc_say(text, "load %s", fc_dtype_name(load->dtype));
    if (load->access == FC_ACCESS_CONSTANT) fc_say(text, ", once");
    if (load->access == FC_ACCESS_PER_ROW) fc_say(text, ", once for each row");
    if (load->access == FC_ACCESS_STRETCHED) fc_say(text, ", stretched");
    if (load->access == FC_ACCESS_LISTED) {
        fc_say(text, ", from a table");
    } else if (load->step != 1) {
        fc_say(text, ", in steps of %d", load->step);
    }
}

static void tell_call(fc_text *text, const fc_instruction *call) {
    fc_say(text, "%s(", call->op == FC_CAST ? fc_dtype_name(call->dtype) : fc_op_name(call->op));
    for (int i = 0; i < call->operand_count; i++) {
        if (call->operands[i] != FC_NUMBER_OPERAND) {
            fc_say(text, i ? ", v%d" : "v%d", call->operands[i]);
        } else {
            fc_say(text, call->dtype == FC_UINT64 ? ", %llu" : ", %lld", (long long)call->number);
        }
    }
    fc_say(text, ")");
}

void fc_tell_loop(fc_text *text, const struct fc_loop_form *form, int indent) {
    fc_say(text, "a compiled loop");
    if (form->width > 1) fc_say(text, ", with the axis of %d in registers", form->width);
    for (int i = 0; i < form->count; i++) {
        const fc_instruction *instruction = &form->instructions[i];
        fc_say(text, "\n%*s", indent, "");
        if (i == MOST_INSTRUCTIONS) {
            fc_say(text, "and ");
            fc_say_count(text, (uint64_t)(form->count - i), "more instruction");
            return;
        }
        if (instruction->action <= FC_LOOP_CALL) fc_say(text, "v%d = ", i);
        switch ((fc_action)instruction->action) {
        case FC_LOOP_LOAD: tell_load(text, instruction); break;
        case FC_LOOP_CALL: tell_call(text, instruction); break;
        case FC_LOOP_STORE:
            fc_say(text, "store v%d%s", instruction->operands[0],
                   form->streaming ? ", past the cache" : "");
            break;
        case FC_LOOP_FOLD_COLUMNS:
        case FC_LOOP_FOLD_ROW:
            fc_say(text, "fold v%d into the %s%s", instruction->operands[0],
                   fc_reduction_name(instruction->reduction),
                   instruction->action == FC_LOOP_FOLD_ROW ? "" : " of each column");
            break;
        }
    }
}
