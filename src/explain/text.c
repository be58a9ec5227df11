#include "explain/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "core/utf8.h"

enum { FIRST_CAPACITY = 2048 };

static bool reserve(fc_text *text, size_t more) {
    if (text->out_of_memory) return false;
    if (text->length + more < text->capacity) return true;
    size_t capacity = 2 * (text->length + more) + FIRST_CAPACITY;
    char *characters = fc_arena_take(text->arena, capacity);
    text->out_of_memory = !characters;
    if (!characters) return false;
    if (text->length) memcpy(characters, text->characters, text->length);
    text->characters = characters;
    text->capacity = capacity;
    return true;
}

void fc_say(fc_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (!reserve(text, length)) return;
    va_start(arguments, format);
    (void)vsnprintf(text->characters + text->length, length + 1, format, arguments);
    va_end(arguments);
    text->length += length;
}

void fc_say_indented(fc_text *text, int indent, const char *lines) {
    while (*lines) {
        size_t length = strcspn(lines, "\n");
        fc_say(text, "%*s%.*s\n", indent, "", (int)length, lines);
        lines += length + (lines[length] == '\n');
    }
}

void fc_say_count(fc_text *text, uint64_t count, const char *noun) {
    uint64_t unit = 1;
    while (count / unit >= 1000) unit *= 1000;
    fc_say(text, "%u", (unsigned)(count / unit));
    while (unit /= 1000) fc_say(text, ",%03u", (unsigned)(count / unit % 1000));
    if (noun) fc_say(text, " %s%s", noun, count == 1 ? "" : "s");
}

int fc_width(const char *string) {
    int width = 0;
    for (; *string; string++) width += !fc_is_continuation_byte(*string);
    return width;
}

void fc_say_up_to(fc_text *text, int column) {
    if (text->out_of_memory || !text->length) return;
    const char *line = text->characters + text->length;
    while (line > text->characters && line[-1] != '\n') line--;
    int missing = column - fc_width(line);
    if (missing > 0) fc_say(text, "%*s", missing, "");
}

static bool ends_with_blank_line(const fc_text *text) {
    return text->length >= 2 && text->characters[text->length - 2] == '\n';
}

void fc_end_paragraph(fc_text *text) {
    if (text->length && !ends_with_blank_line(text)) fc_say(text, "\n");
}

const char *fc_text_result(fc_text *text) {
    if (text->out_of_memory) return NULL;
    if (ends_with_blank_line(text)) text->characters[--text->length] = '\0';
    return text->characters;
}
