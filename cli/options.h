/* The command line. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "table/table.h"

typedef enum output_format { FORMAT_BY_NAME, FORMAT_NPY, FORMAT_CSV, FORMAT_TSV } output_format;

typedef struct command_line {
    const char **words; /* the command, then its formula and operands */
    size_t word_count;
    const char **outputs;
    size_t output_count;
    const char **headers; /* one list of names for each value */
    size_t header_count;
    bool help, version;
    output_format format;
    fc_dtype dtype;
    unsigned rules;
    int threads;
    size_t memory_cap, unpack_cap;
    float work_cap;
    table_dialect dialect;
} command_line;

/* Whether or not it fails, command_line_free must follow. */
fc_status command_line_parse(int count, char **arguments, command_line *line, fc_error *error);
void command_line_free(command_line *line);

#endif
