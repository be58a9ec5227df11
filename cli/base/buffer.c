#include "base/buffer.h"

#include <stdlib.h>

#include "base/report.h"

void *must_have(void *memory) {
    if (memory) return memory;
    report_error("out of memory");
    exit(EXIT_FAILURE);
}

void *buffer_extend(byte_buffer *buffer, size_t bytes) {
    size_t start = buffer->size;
    buffer->size += bytes;
    if (buffer->size >= buffer->capacity) {
        buffer->capacity = buffer->size + buffer->size / 2 + 64;
        buffer->data = must_have(realloc(buffer->data, buffer->capacity));
    }
    return (char *)buffer->data + start;
}
