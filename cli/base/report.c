#include "base/report.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "../../src/core/utf8.h"

static volatile sig_atomic_t bar_is_drawn;

void put_printable(const char *text, FILE *file) {
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        fputc((*at < ' ' && *at != '\n' && *at != '\t') || *at == 0x7f ? '?' : *at, file);
}

void report_error(const char *message) {
    progress_clear();
    fputs("fusecast: ", stderr);
    put_printable(message, stderr);
    fputc('\n', stderr);
}

void report_warning(const char *subject, const char *message) {
    fc_error line;
    fc_fail(&line, FC_OK, "warning: %s: %s", subject, message);
    report_error(line.message);
}

fc_status blame(const char *subject, fc_error *error) {
    enum { LONGEST_SUBJECT = 160 };
    fc_error cause = *error;
    size_t length = strlen(subject);
    size_t cut = length > LONGEST_SUBJECT ? length - LONGEST_SUBJECT : 0;
    while (fc_is_continuation_byte(subject[cut])) cut++;
    return fc_fail(error, cause.status, "%s%s: %s", cut ? "..." : "", subject + cut, cause.message);
}

fc_status system_failure(const char *action, fc_error *error) {
    return fc_fail(error, FC_ERROR_IO, "cannot %s: %s", action, strerror(errno));
}

excerpt excerpt_of(const char *text) {
    excerpt result;
    size_t length = strcspn(text, "\r\n");
    if (length > sizeof result.text - sizeof "...")
        length = fc_utf8_cut(text, sizeof result.text - sizeof "...");
    snprintf(result.text, sizeof result.text, "%.*s%s", (int)length, text,
             text[length] ? "..." : "");
    return result;
}

static bool is_time_to_draw(void) {
    static double next;
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    double now = (double)time.tv_sec + (double)time.tv_nsec / 1e9;
    if (next == 0) next = now + 0.5;
    if (now < next) return false;
    next = now + 0.1;
    return isatty(STDERR_FILENO);
}

void progress_show(const char *activity, uint64_t done, uint64_t total) {
    static const char full[] = "##############################";
    const int width = (int)sizeof full - 1;
    if (total == 0 || !is_time_to_draw()) return;
    double share = (double)done / (double)total;
    bar_is_drawn = 1;
    fprintf(stderr, "\r%-10s [%-*.*s] %3.0f%%", activity, width, (int)(share * width), full,
            100 * share);
    fflush(stderr);
}

void progress_clear(void) {
    static const char erase_line[] = "\r\033[K";
    if (bar_is_drawn && write(STDERR_FILENO, erase_line, sizeof erase_line - 1) > 0)
        bar_is_drawn = 0;
}
