#include "platform/platform.h"

static _Thread_local unsigned raised;

void fc_warn(unsigned warnings) { raised |= warnings; }

unsigned fc_take_warnings(void) {
    unsigned warnings = raised;
    raised = 0;
    return warnings;
}
