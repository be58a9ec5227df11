/* What the first word of the command line can ask for. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "options.h"

typedef fc_status command_function(const command_line *line, fc_error *error);

command_function command_eval, command_explain, command_show, command_info, command_functions;

#endif
