#include "system/windows/iconv.h"

#include <errno.h>
#include <windows.h>

#include "base/buffer.h"

enum { UTF_16 = 1200, UTF_16_SWAPPED = 1201, LATIN_1 = 28591 };

struct decoder {
    UINT page;
};

static UINT page_named(const char *name) {
    if (!stricmp(name, "utf-16") || !stricmp(name, "utf-16le")) return UTF_16;
    if (!stricmp(name, "utf-16be")) return UTF_16_SWAPPED;
    if (!stricmp(name, "latin1") || !stricmp(name, "iso-8859-1")) return LATIN_1;
    size_t prefix = !strnicmp(name, "cp", 2) ? 2 : !strnicmp(name, "windows-", 8) ? 8 : 0;
    UINT page = prefix ? (UINT)strtoul(name + prefix, NULL, 10) : 0;
    CPINFO about;
    return page > CP_THREAD_ACP && GetCPInfo(page, &about) && about.MaxCharSize == 1 ? page : 0;
}

iconv_t iconv_open(const char *to, const char *from) {
    (void)to;
    UINT page = page_named(from);
    if (!page) return (iconv_t)-1;
    iconv_t decoder = must_have(malloc(sizeof *decoder));
    decoder->page = page;
    return decoder;
}

/* Takes whole characters only, and returns how many units those are. */
static int read_utf_16(iconv_t decoder, const unsigned char *in, size_t bytes, WCHAR *units) {
    int count = (int)(bytes / 2);
    if (count && in[0] == 0xfe && in[1] == 0xff && decoder->page == UTF_16)
        decoder->page = UTF_16_SWAPPED;
    int high = decoder->page == UTF_16;
    for (int i = 0; i < count; i++) units[i] = (WCHAR)(in[2 * i + high] << 8 | in[2 * i + !high]);
    return count - (count && IS_HIGH_SURROGATE(units[count - 1]));
}

size_t iconv(iconv_t decoder, char **in, size_t *in_left, char **out, size_t *out_left) {
    WCHAR *units = must_have(calloc(*in_left + 1, sizeof *units));
    bool is_wide = decoder->page == UTF_16 || decoder->page == UTF_16_SWAPPED;
    int count = is_wide ? read_utf_16(decoder, (const unsigned char *)*in, *in_left, units)
                        : MultiByteToWideChar(decoder->page, MB_ERR_INVALID_CHARS, *in,
                                              (int)*in_left, units, (int)*in_left);
    int written = WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, units, count, *out,
                                      (int)*out_left, NULL, NULL);
    free(units);
    size_t taken = written ? (size_t)count << is_wide : 0;
    *in += taken;
    *in_left -= taken;
    *out += written;
    *out_left -= (size_t)written;
    errno = is_wide && (written || !count) ? EINVAL : EILSEQ;
    return *in_left ? (size_t)-1 : 0;
}

int iconv_close(iconv_t decoder) {
    free(decoder);
    return 0;
}
