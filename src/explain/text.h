/* Text that grows in a graph's memory. */
#ifndef FC_EXPLAIN_TEXT_H
#define FC_EXPLAIN_TEXT_H

#include "core/arena.h"

/* Once memory has run out, appending does nothing, so only the end needs a check. */
typedef struct fc_text {
    fc_arena *arena;
    char *characters;
    size_t length, capacity;
    bool out_of_memory;
} fc_text;

void fc_say(fc_text *text, const char *format, ...) FC_PRINTF(2, 3);

/* Each line of `lines`, indented. */
void fc_say_indented(fc_text *text, int indent, const char *lines);

/* "1 array" or "80,000 bytes". The plural adds an "s". `noun` may be NULL. */
void fc_say_count(fc_text *text, uint64_t count, const char *noun);

/* Spaces up to `column`, counted in characters from 0. */
void fc_say_up_to(fc_text *text, int column);

/* After a whole line: a blank one, unless that was. */
void fc_end_paragraph(fc_text *text);

/* The characters, not the bytes, in UTF-8. */
int fc_width(const char *string);

/* The whole, with no blank line at its end. NULL if memory ran out. */
const char *fc_text_result(fc_text *text);

#endif
