/* The `fusecast` command. */
#include <stdlib.h>
#include <string.h>

#include "base/report.h"
#include "commands.h"
#include "disk/process.h"
#include "disk/temporary.h"

enum { EXIT_USAGE = 2 };

static const char usage[] =
    "Usage: fusecast eval FORMULA [NAME=VALUE]... [-o FILE]\n"
    "       fusecast explain FORMULA [NAME=VALUE]...\n"
    "       fusecast show FILE...\n"
    "       fusecast functions\n"
    "       fusecast info\n"
    "\n"
    "Evaluates a formula over arrays with NumPy's broadcasting, or explains how the\n"
    "shapes line up. Input files never change, unless -o names one.\n"
    "\n"
    "  fusecast eval '(x - mean(x, axis=0)) / s' x=data.npy s='[1, 2, 4]' -o z.npy\n"
    "  fusecast eval 'sum(p * n)' p=orders.csv:price n=orders.csv:count\n"
    "  fusecast explain 'x + y' x='float32[5]' y='float32[5,1]'\n"
    "\n"
    "A VALUE is a number, a [list], a .npy file, a text table, TABLE:COLUMN,COLUMN...\n"
    "by name or by number from 1, FILE:NAME for an array in .npz, HDF5 or netCDF, or\n"
    "- for standard input. explain also takes bare shapes, and show lists the names.\n"
    "\n"
    "  -o, --output FILE      write .npy, .csv or .tsv, each also as .gz, or an array\n"
    "                         in FILE.npz:NAME or FILE.h5:NAME; without it, print\n"
    "      --format FORMAT    npy, csv or tsv, whatever the name of the output\n"
    "      --dtype DTYPE      cast the result, as in --dtype float32\n"
    "      --strict           refuse accidental outer products, like (5,) with (5,1)\n"
    "      --leading          align shapes at their first axis, as Julia does\n"
    "  -j, --threads N        use at most N threads\n"
    "      --memory-cap SIZE  refuse to hold more than SIZE of intermediate arrays\n"
    "      --work-cap N       refuse more work than N additions (default 1e14)\n"
    "      --unpack-cap SIZE  refuse an input that unpacks to more (default 64G)\n"
    "      --names A,B        write these names above the columns of a table\n"
    "  -h, --help             show this text\n"
    "      --version          show the version\n"
    "\n"
    "Tables are read without options, unless two readings fit. The error then asks for:\n"
    "      --delimiter NAME   comma, semicolon, tab, space, bar or none\n"
    "      --decimal MARK     point or comma\n"
    "      --header           the first row has names, though it looks like data\n"
    "      --no-header        the first row is data\n"
    "      --skip N           pass over the first N lines\n"
    "      --footer N         pass over the last N lines that are not blank\n"
    "      --missing TEXT     one more mark for a missing value, such as -9999\n"
    "      --comments WHAT    keep or skip rows that start with #\n"
    "      --empty-rows WHAT  keep them as missing values, or skip them\n"
    "      --encoding NAME    such as utf-16 or latin1, if it is not UTF-8\n";

static const struct command {
    const char *name;
    command_function *run;
    const char *needs; /* after its name, or NULL */
} commands[] = {
    {"eval", command_eval, "a formula"}, {"explain", command_explain, "a formula"},
    {"show", command_show, "a file"},    {"functions", command_functions, NULL},
    {"info", command_info, NULL},
};

static const struct command *find_command(const command_line *line, fc_error *error) {
    const struct command *command = NULL;
    for (size_t i = 0; i < sizeof commands / sizeof *commands && line->word_count > 0; i++)
        if (strcmp(commands[i].name, line->words[0]) == 0) command = &commands[i];
    if (!command)
        fc_fail(error, FC_ERROR_VALUE,
                "the first word must be eval, explain, show, functions or info");
    else if (command->needs && line->word_count < 2)
        fc_fail(error, FC_ERROR_VALUE, "%s needs %s", command->name, command->needs);
    else if (!command->needs && line->word_count > 1)
        fc_fail(error, FC_ERROR_VALUE, "%s takes no arguments", command->name);
    else
        return command;
    return NULL;
}

static int misused(const fc_error *error) {
    report_error(error->message);
    fputs("Try 'fusecast --help'.\n", stderr);
    return EXIT_USAGE;
}

static int run(const command_line *line) {
    fc_error error;
    fc_status status = FC_OK;
    if (line->help) {
        fputs(usage, stdout);
    } else if (line->version) {
        printf("fusecast %s\n", fc_version());
    } else {
        const struct command *command = find_command(line, &error);
        if (!command) return misused(&error);
        status = command->run(line, &error);
    }
    if (status == FC_OK && (ferror(stdout) || fclose(stdout) != 0))
        status = system_failure("write to standard output", &error);
    if (status == FC_OK) return EXIT_SUCCESS;
    report_error(error.message);
    return EXIT_FAILURE;
}

static void tidy_up(void) {
    progress_clear();
    temporary_remove_all();
}

int main(int argc, char **argv) {
    process_set_up(tidy_up);
    atexit(tidy_up);
    command_line line;
    fc_error error;
    int code =
        command_line_parse(argc, argv, &line, &error) == FC_OK ? run(&line) : misused(&error);
    command_line_free(&line);
    return code;
}
