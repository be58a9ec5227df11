#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "listing.h"

fc_builder builder;

void list(const char *format, ...) {
    for (int i = 0; i < builder.code_size; i++) printf("%02x", builder.image[FC_LITERAL_BYTES + i]);
    putchar('\t');
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    builder.code_size = 0;
}

const char *text(const char *format, ...) {
    static char buffers[16][400];
    static unsigned next;
    char *buffer = buffers[next++ % 16];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(buffer, sizeof *buffers, format, arguments);
    va_end(arguments);
    return buffer;
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    if (!strcmp(argv[1], "neon")) {
        list_neon();
    } else {
        list_x86(!strcmp(argv[1], "avx2") ? &fc_avx2_target : &fc_avx512_target);
    }
    return 0;
}
