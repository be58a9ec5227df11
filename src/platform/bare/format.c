/* The part of vsnprintf that messages use. newlib's own would bring malloc into the image. */
#include "platform/platform.h"

typedef struct writer {
    char *buffer;
    size_t size, length; /* the length goes on counting when the buffer is full */
} writer;

static void put(writer *out, char character) {
    if (out->length + 1 < out->size) out->buffer[out->length] = character;
    out->length++;
}

static void put_text(writer *out, const char *text, size_t most) {
    for (; most && *text; most--) put(out, *text++);
}

/* Returns the remainder. It goes by 16 bits, as libgcc's 64-bit division takes 750 bytes. */
static unsigned divide_by_ten(unsigned long long *value) {
    uint32_t rest = 0;
    for (int i = 0; i < 4; i++) {
        rest = rest << 16 | (uint32_t)(*value >> 48);
        *value = *value << 16 | rest / 10;
        rest %= 10;
    }
    return rest;
}

static void put_unsigned(writer *out, unsigned long long value) {
    char digits[20];
    int count = 0;
    do digits[count++] = (char)('0' + divide_by_ten(&value));
    while (value);
    while (count) put(out, digits[--count]);
}

static void put_signed(writer *out, long long value) {
    if (value < 0) put(out, '-');
    put_unsigned(out, value < 0 ? -(unsigned long long)value : (unsigned long long)value);
}

_Static_assert(sizeof(size_t) == sizeof(long) && sizeof(ptrdiff_t) == sizeof(long),
               "%zu and %td are read as long");

/* Writes the conversion after a '%'. Returns what follows it, or NULL if it is unknown. */
static const char *put_conversion(writer *out, const char *format, va_list *arguments) {
    size_t most = SIZE_MAX;
    if (format[0] == '.' && format[1] == '*') {
        most = (size_t)va_arg(*arguments, int);
        format += 2;
    }
    int longs = 0;
    for (; *format == 'l' || *format == 'z' || *format == 't'; format++) longs++;
    switch (*format) {
    case '%': put(out, '%'); break;
    case 'c': put(out, (char)va_arg(*arguments, int)); break;
    case 's': put_text(out, va_arg(*arguments, const char *), most); break;
    case 'd':
        put_signed(out, longs > 1 ? va_arg(*arguments, long long)
                        : longs   ? va_arg(*arguments, long)
                                  : va_arg(*arguments, int));
        break;
    case 'u':
        put_unsigned(out, longs > 1 ? va_arg(*arguments, unsigned long long)
                          : longs   ? va_arg(*arguments, unsigned long)
                                    : va_arg(*arguments, unsigned));
        break;
    default: return NULL;
    }
    return format + 1;
}

int fc_platform_format(char *buffer, size_t size, const char *format, va_list arguments) {
    writer out = {buffer, size, 0};
    va_list rest;
    va_copy(rest, arguments);
    for (const char *next; *format; format = next) {
        next = format + 1;
        if (*format != '%') {
            put(&out, *format);
        } else if (!(next = put_conversion(&out, next, &rest))) {
            /* Where the later arguments lie is unknown, so the rest is left as it stands. */
            put_text(&out, format, SIZE_MAX);
            break;
        }
    }
    va_end(rest);
    if (size) buffer[out.length < size ? out.length : size - 1] = '\0';
    return (int)out.length;
}

void fc_platform_float_text(const double *parts, bool is_complex, fc_dtype dtype, char *buffer,
                            size_t size) {
    (void)parts, (void)is_complex, (void)dtype;
    writer out = {buffer, size, 0};
    put_text(&out, "number", SIZE_MAX);
    if (size) buffer[out.length < size ? out.length : size - 1] = '\0';
}
