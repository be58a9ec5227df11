#include "options.h"

#include <ctype.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/report.h"
#include "fusecast/context.h"

enum {
    WORD = 1,
    VERSION = 256,
    FORMAT,
    DTYPE,
    STRICT,
    LEADING,
    CAP,
    WORK_CAP,
    UNPACK_CAP,
    DELIMITER,
    DECIMAL,
    SKIP,
    FOOTER,
    HEADER,
    NO_HEADER,
    MISSING,
    COMMENTS,
    EMPTY_ROWS,
    ENCODING,
    NAMES
};

static const struct option long_options[] = {
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, VERSION},
    {"output", required_argument, NULL, 'o'},
    {"format", required_argument, NULL, FORMAT},
    {"dtype", required_argument, NULL, DTYPE},
    {"strict", no_argument, NULL, STRICT},
    {"leading", no_argument, NULL, LEADING},
    {"threads", required_argument, NULL, 'j'},
    {"memory-cap", required_argument, NULL, CAP},
    {"work-cap", required_argument, NULL, WORK_CAP},
    {"unpack-cap", required_argument, NULL, UNPACK_CAP},
    {"delimiter", required_argument, NULL, DELIMITER},
    {"decimal", required_argument, NULL, DECIMAL},
    {"skip", required_argument, NULL, SKIP},
    {"footer", required_argument, NULL, FOOTER},
    {"header", no_argument, NULL, HEADER},
    {"no-header", no_argument, NULL, NO_HEADER},
    {"missing", required_argument, NULL, MISSING},
    {"comments", required_argument, NULL, COMMENTS},
    {"empty-rows", required_argument, NULL, EMPTY_ROWS},
    {"encoding", required_argument, NULL, ENCODING},
    {"names", required_argument, NULL, NAMES},
    {NULL, 0, NULL, 0},
};

typedef struct choice {
    const char *word;
    char value;
} choice;

static const choice formats[] = {
    {"npy", FORMAT_NPY}, {"csv", FORMAT_CSV}, {"tsv", FORMAT_TSV}, {NULL, 0}};
static const choice decimal_marks[] = {
    {"point", '.'}, {".", '.'}, {"comma", ','}, {",", ','}, {NULL, 0}};
static const choice delimiters[] = {{"comma", ','}, {",", ','},     {"semicolon", ';'},
                                    {";", ';'},     {"tab", '\t'},  {"\t", '\t'},
                                    {"\\t", '\t'},  {"space", ' '}, {" ", ' '},
                                    {"bar", '|'},   {"|", '|'},     {"none", NO_DELIMITER},
                                    {NULL, 0}};
static const choice keep_or_skip[] = {{"keep", YES}, {"skip", NO}, {NULL, 0}};

static char choose(const choice *choices, const char *word) {
    while (choices->word && strcmp(choices->word, word) != 0) choices++;
    return choices->value;
}

static bool parse_count(const char *text, size_t most, size_t *count) {
    char *end = NULL;
    unsigned long long value = strtoull(text, &end, 10);
    *count = (size_t)value;
    return isdigit((unsigned char)*text) && *end == '\0' && value <= most;
}

/* "0", "64K", "1.5G", "256MB" or "2GiB", all in powers of 1024. */
static bool parse_bytes(const char *text, size_t *bytes) {
    static const char units[] = "KMGT";
    char *end = NULL;
    double value = strtod(text, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        value *= (double)(1ULL << 10 * (unit - units + 1));
        end += 1 + (end[1] == 'i');
    }
    end += toupper((unsigned char)*end) == 'B';
    if (!isdigit((unsigned char)*text) || *end != '\0') return false;
    *bytes = value < (double)SIZE_MAX ? (size_t)value : SIZE_MAX;
    return true;
}

/* Both return NULL, or what the option takes instead of `value`. */
static const char *take_table_value(table_dialect *dialect, int option, const char *value) {
    switch (option) {
    case DELIMITER:
        dialect->delimiter = choose(delimiters, value);
        return dialect->delimiter ? NULL
                                  : "--delimiter takes comma, semicolon, tab, space, bar or none";
    case DECIMAL:
        dialect->decimal_mark = choose(decimal_marks, value);
        return dialect->decimal_mark ? NULL : "--decimal takes point or comma";
    case COMMENTS:
        dialect->keeps_comments = (answer)choose(keep_or_skip, value);
        return dialect->keeps_comments ? NULL : "--comments takes keep or skip";
    case EMPTY_ROWS:
        dialect->keeps_empty_rows = (answer)choose(keep_or_skip, value);
        return dialect->keeps_empty_rows ? NULL : "--empty-rows takes keep or skip";
    case MISSING: dialect->missing[dialect->missing_count++] = value; return NULL;
    case ENCODING: dialect->encoding = value; return NULL;
    case FOOTER:
        dialect->footer_is_given = true;
        return parse_count(value, PTRDIFF_MAX, &dialect->footer_lines)
                   ? NULL
                   : "--footer takes a number of lines";
    default:
        return parse_count(value, PTRDIFF_MAX, &dialect->skipped_lines)
                   ? NULL
                   : "--skip takes a number of lines";
    }
}

static const char *take_value(command_line *line, int option, const char *value) {
    size_t count = 0;
    switch (option) {
    case 'o':
        line->outputs[line->output_count++] = value;
        return *value ? NULL : "--output takes the name of a file";
    case 'j':
        if (!parse_count(value, INT_MAX, &count) || count == 0)
            return "--threads takes a number from 1";
        line->threads = (int)count;
        return NULL;
    case FORMAT:
        line->format = (output_format)choose(formats, value);
        return line->format ? NULL : "--format takes npy, csv or tsv";
    case DTYPE:
        line->dtype = fc_dtype_named(value);
        return line->dtype ? NULL : "--dtype takes a dtype such as uint8, float32 or complex128";
    case CAP:
        return parse_bytes(value, &line->memory_cap) ? NULL
                                                     : "--memory-cap takes a size such as 0 or 64M";
    case UNPACK_CAP:
        return parse_bytes(value, &line->unpack_cap) ? NULL
                                                     : "--unpack-cap takes a size such as 500G";
    case WORK_CAP: {
        char *end = NULL;
        line->work_cap = strtof(value, &end);
        return end > value && !*end && line->work_cap >= 0
                   ? NULL
                   : "--work-cap takes a number such as 1e16, or inf";
    }
    case NAMES: line->headers[line->header_count++] = value; return NULL;
    default: return take_table_value(&line->dialect, option, value);
    }
}

static fc_status take_option(command_line *line, int option, const char *argument,
                             fc_error *error) {
    switch (option) {
    case WORD: line->words[line->word_count++] = optarg; return FC_OK;
    case 'h': line->help = true; return FC_OK;
    case VERSION: line->version = true; return FC_OK;
    case STRICT: line->rules |= FC_STRICT; return FC_OK;
    case LEADING: line->rules |= FC_ALIGN_LEADING; return FC_OK;
    case HEADER: line->dialect.has_header = YES; return FC_OK;
    case NO_HEADER: line->dialect.has_header = NO; return FC_OK;
    case ':': return fc_fail(error, FC_ERROR_VALUE, "%s needs a value", argument);
    case '?':
        return fc_fail(error, FC_ERROR_VALUE, "unknown option '%s'", excerpt_of(argument).text);
    default: break;
    }
    const char *wanted = take_value(line, option, optarg);
    if (!wanted) return FC_OK;
    return fc_fail(error, FC_ERROR_VALUE, "%s, not '%s'", wanted, excerpt_of(optarg).text);
}

/* Where the formula is due, "-x + 1" is not a cluster of options. */
static bool is_negated_formula(const command_line *line, const char *argument) {
    if (line->word_count != 1 || argument[0] != '-' || argument[1] == '-' ||
        strcmp(line->words[0], "show") == 0)
        return false;
    bool threads = argument[1] == 'j' && argument[2 + strspn(argument + 2, "0123456789")] == '\0';
    return !threads && strcmp(argument, "-o") != 0 && strcmp(argument, "-h") != 0;
}

fc_status command_line_parse(int count, char **arguments, command_line *line, fc_error *error) {
    *line = (command_line){.words = must_have(calloc((size_t)count + 1, sizeof(char *))),
                           .outputs = must_have(calloc((size_t)count + 1, sizeof(char *))),
                           .headers = must_have(calloc((size_t)count + 1, sizeof(char *))),
                           .dialect.missing = must_have(calloc((size_t)count + 1, sizeof(char *))),
                           .unpack_cap = (size_t)64 << 30,
                           .memory_cap = SIZE_MAX,
                           .work_cap = FC_DEFAULT_WORK_CAP};
    while (optind < count) {
        const char *argument = arguments[optind];
        if (is_negated_formula(line, argument)) {
            line->words[line->word_count++] = arguments[optind++];
            continue;
        }
        int option = getopt_long(count, arguments, "-:ho:j:", long_options, NULL);
        if (option == -1) break;
        fc_status status = take_option(line, option, argument, error);
        if (status != FC_OK) return status;
    }
    while (optind < count) line->words[line->word_count++] = arguments[optind++];
    return FC_OK;
}

void command_line_free(command_line *line) {
    free(line->words);
    free(line->outputs);
    free(line->headers);
    free(line->dialect.missing);
}
