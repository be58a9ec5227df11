/* Growing memory. Unlike the library, the command simply ends when memory runs out. */
#ifndef CLI_BASE_BUFFER_H
#define CLI_BASE_BUFFER_H

#include <stddef.h>

/* Starts zeroed, and ends with free(data). */
typedef struct byte_buffer {
    void *data;
    size_t size, capacity;
} byte_buffer;

/* Adds `bytes` uninitialised bytes and returns where they start. */
void *buffer_extend(byte_buffer *buffer, size_t bytes);

/* Returns `memory`, or ends the command if it is NULL. */
void *must_have(void *memory);

#endif
