/* Cutting UTF-8 text. Half of a character would make the whole text invalid.
 * It needs nothing of the library, so the front ends include it too. */
#ifndef FC_CORE_UTF8_H
#define FC_CORE_UTF8_H

#include <stdbool.h>
#include <stddef.h>

static inline bool fc_is_continuation_byte(char byte) { return (byte & 0xc0) == 0x80; }

/* The longest start of `text`, up to `length` bytes, that does not end inside a character. Nothing
 * past `length` is read, so the text may have been cut there already. */
static inline size_t fc_utf8_cut(const char *text, size_t length) {
    size_t start = length;
    while (start > 0 && length - start < 3 && fc_is_continuation_byte(text[start - 1])) start--;
    if (start == 0) return length;
    unsigned lead = (unsigned char)text[start - 1];
    size_t continuations = (size_t)(lead >= 0xc0) + (lead >= 0xe0) + (lead >= 0xf0);
    return length - start < continuations ? start - 1 : length;
}

#endif
