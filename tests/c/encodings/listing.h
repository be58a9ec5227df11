/* Lists instructions, each as the bytes that we encode and the text that an assembler should turn
 * into the same. In the text, HERE is the start of those bytes. tests/python/test_encodings.py
 * compares the two. */
#ifndef TESTS_ENCODINGS_LISTING_H
#define TESTS_ENCODINGS_LISTING_H

#include "compile/machine.h"

#define COUNT_OF(array) (int)(sizeof(array) / sizeof *(array))

extern fc_builder builder;

/* Prints what has been encoded since the last line. */
__attribute__((format(printf, 1, 2))) void list(const char *format, ...);

/* Text that lasts for the next dozen calls. */
__attribute__((format(printf, 1, 2))) const char *text(const char *format, ...);

void list_x86(const fc_target *target);
void list_neon(void);

#endif
