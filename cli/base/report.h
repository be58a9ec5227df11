/* What the command says on standard error: errors, warnings and the progress bar. */
#ifndef CLI_BASE_REPORT_H
#define CLI_BASE_REPORT_H

#include <stdio.h>

#include "fusecast/base.h"

/* For text from a file, whose control characters must not reach the terminal. */
void put_printable(const char *text, FILE *file);

void report_error(const char *message);
void report_warning(const char *subject, const char *message);

/* Puts "subject: " before the message of a failure, and returns its status. */
fc_status blame(const char *subject, fc_error *error);

/* "cannot <action>: <what errno says>". */
fc_status system_failure(const char *action, fc_error *error);

/* The start of a user's text, on one line, to quote in a message. */
typedef struct excerpt {
    char text[48];
} excerpt;
excerpt excerpt_of(const char *text);

/* Draws a bar if standard error is a terminal and the command has been working for a while. */
void progress_show(const char *activity, uint64_t done, uint64_t total);
/* May be called from a signal handler. */
void progress_clear(void);

#endif
