#include "formula/source.h"

#include <stdarg.h>
#include <string.h>

#include "core/error.h"
#include "core/utf8.h"
#include "platform/platform.h"

/* The bytes of a long line that an error shows on each side of the caret. */
enum { REACH = 40 };

uint32_t fc_decode(const char *text, uint32_t *character) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    uint32_t lead = (unsigned char)text[0];
    *character = lead;
    if (lead < 0x80) return 1;
    if (lead < 0xc0 || lead > 0xf4) return 0;

    uint32_t bytes = 2U + (lead >= 0xe0) + (lead >= 0xf0);
    uint32_t value = lead & (0x7fU >> bytes);
    for (uint32_t i = 1; i < bytes; i++) {
        if (!fc_is_continuation_byte(text[i])) return 0;
        value = value << 6 | ((unsigned char)text[i] & 0x3fU);
    }
    bool surrogate = value >= 0xd800 && value <= 0xdfff;
    if (value < smallest[bytes] || value > 0x10ffff || surrogate) return 0;
    *character = value;
    return bytes;
}

bool fc_extent_is(const fc_source *source, fc_extent extent, const char *word) {
    size_t length = extent.end - extent.begin;
    return strlen(word) == length && memcmp(source->text + extent.begin, word, length) == 0;
}

static uint32_t character_start(const fc_source *source, uint32_t at) {
    return (uint32_t)fc_utf8_cut(source->text, at);
}

/* Control characters become spaces and malformed bytes question marks, so that whatever the source
 * holds, a message is valid UTF-8 and safe to print on a terminal. Returns the new end. */
static char *copy_printable(char *out, const fc_source *source, uint32_t begin, uint32_t end) {
    while (begin < end) {
        uint32_t character;
        uint32_t bytes = fc_decode(source->text + begin, &character);
        if (!bytes || bytes > end - begin) {
            *out++ = '?';
            bytes = 1;
        } else if (character < ' ' || (character >= 0x7f && character <= 0xa0)) {
            *out++ = ' ';
        } else {
            memcpy(out, source->text + begin, bytes);
            out += bytes;
        }
        begin += bytes;
    }
    *out = '\0';
    return out;
}

static char *copy_ellipsis(char *out) {
    memcpy(out, "...", sizeof "...");
    return out + 3;
}

const char *fc_quote(const fc_source *source, fc_extent extent, char buffer[FC_QUOTE_SIZE]) {
    enum { HALF = (FC_QUOTE_SIZE - 8) / 2 };
    char *out = buffer;
    if (extent.end - extent.begin >= FC_QUOTE_SIZE) {
        out =
            copy_printable(out, source, extent.begin, character_start(source, extent.begin + HALF));
        out = copy_ellipsis(out);
        extent.begin = character_start(source, extent.end - HALF);
    }
    copy_printable(out, source, extent.begin, extent.end);
    return buffer;
}

static int count_characters(const char *begin, const char *end) {
    int count = 0;
    for (; begin < end; begin++) count += !fc_is_continuation_byte(*begin);
    return count;
}

/* Writes the part of the line that is near `at`, and returns the characters before `at`. */
static int excerpt(char *buffer, const fc_source *source, uint32_t line_start, uint32_t at) {
    uint32_t line_end = at + (uint32_t)strcspn(source->text + at, "\r\n");
    uint32_t begin = at - line_start > REACH ? character_start(source, at - REACH) : line_start;
    uint32_t end = line_end - at > REACH ? character_start(source, at + REACH) : line_end;

    char *out = begin > line_start ? copy_ellipsis(buffer) : buffer;
    out = copy_printable(out, source, begin, at);
    int indent = count_characters(buffer, out);
    out = copy_printable(out, source, at, end);
    if (end < line_end) copy_ellipsis(out);
    return indent;
}

void fc_locate(fc_error *error, const fc_source *source, uint32_t at) {
    if (!error) return;
    const char *text = source->text;
    uint32_t line_start = 0;
    error->line = 1;
    for (uint32_t i = 0; i < at; i++) {
        if (text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n')) {
            error->line++;
            line_start = i + 1;
        }
    }
    error->column = count_characters(text + line_start, text + at) + 1;

    char line[2 * REACH + 16];
    int indent = excerpt(line, source, line_start, at);
    char place[2 * sizeof line] = "";
    fc_append(place, sizeof place, "\n  line %d, column %d:\n    %s\n    ", error->line,
              error->column, line);
    while (indent--) fc_append(place, sizeof place, " ");
    fc_append(place, sizeof place, "^");
    size_t size = strlen(place) + 1;

    size_t kept = strlen(error->message);
    if (kept > sizeof error->message - size) kept = sizeof error->message - size;
    memcpy(error->message + fc_utf8_cut(error->message, kept), place, size);
}

bool fc_fail_at(fc_error *error, const fc_source *source, uint32_t at, fc_status status,
                const char *format, ...) {
    if (!error) return false;
    va_list arguments;
    va_start(arguments, format);
    fc_platform_format(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = status;
    fc_locate(error, source, at);
    return false;
}
