/* iconv, to UTF-8 alone, from UTF-16, latin1 and Windows' code pages of one byte, such as cp1252.
 */
#ifndef CLI_SYSTEM_WINDOWS_ICONV_H
#define CLI_SYSTEM_WINDOWS_ICONV_H

#include <stddef.h>

typedef struct decoder *iconv_t;

iconv_t iconv_open(const char *to, const char *from);
/* There must be room for all of the result. */
size_t iconv(iconv_t decoder, char **in, size_t *in_left, char **out, size_t *out_left);
int iconv_close(iconv_t decoder);

#endif
