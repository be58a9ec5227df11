#include "disk/gzip.h"

#include <errno.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/report.h"

fc_status check_unpack_cap(size_t bytes, size_t cap, fc_error *error) {
    if (bytes <= cap) return FC_OK;
    return fc_fail(error, FC_ERROR_LIMIT,
                   "it unpacks to more than the limit of %zu bytes, which --unpack-cap raises",
                   cap);
}

bool is_gzip(FILE *file) { return ungetc(getc(file), file) == 0x1f; }

#ifdef HAVE_ZLIB
#include <zlib.h>

enum { GZIP_WINDOW = 16 + MAX_WBITS, MEMORY_LEVEL = 8, MOST_AT_ONCE = 1 << 30 };

typedef struct gzip_stream {
    FILE *file;
    z_stream zlib;
    bool between_members;
    size_t total, cap;
    fc_error *failure;
    unsigned char packed[1 << 16];
} gzip_stream;

static ssize_t damaged(const gzip_stream *stream, const char *cause) {
    fc_fail(stream->failure, FC_ERROR_FORMAT, "the gzip file is %s", cause);
    errno = EIO;
    return -1;
}

/* A file may be several, joined end to end, and then padded with zeros. */
static ssize_t read_unpacked(void *data, char *buffer, size_t size) {
    gzip_stream *stream = data;
    z_stream *zlib = &stream->zlib;
    if (size > MOST_AT_ONCE) size = MOST_AT_ONCE;
    zlib->next_out = (unsigned char *)buffer;
    zlib->avail_out = (unsigned)size;
    while (zlib->avail_out == size) {
        if (zlib->avail_in == 0) {
            zlib->next_in = stream->packed;
            zlib->avail_in =
                (unsigned)fread(stream->packed, 1, sizeof stream->packed, stream->file);
            if (ferror(stream->file)) return -1;
            if (zlib->avail_in == 0)
                return stream->between_members ? 0 : damaged(stream, "cut short");
        }
        for (; stream->between_members && zlib->avail_in > 0 && *zlib->next_in == 0;
             zlib->avail_in--)
            zlib->next_in++;
        if (zlib->avail_in == 0) continue;
        int code = inflate(zlib, Z_NO_FLUSH);
        if (code != Z_OK && code != Z_STREAM_END) return damaged(stream, "damaged");
        stream->between_members = code == Z_STREAM_END;
        if (stream->between_members) inflateReset(zlib);
    }
    stream->total += size - zlib->avail_out;
    return check_unpack_cap(stream->total, stream->cap, stream->failure) == FC_OK
               ? (ssize_t)(size - zlib->avail_out)
               : -1;
}

static int close_reader(void *data) {
    gzip_stream *stream = data;
    inflateEnd(&stream->zlib);
    int result = fclose(stream->file);
    free(stream);
    return result;
}

static bool pack(gzip_stream *stream, int flush) {
    do {
        stream->zlib.next_out = stream->packed;
        stream->zlib.avail_out = sizeof stream->packed;
        deflate(&stream->zlib, flush);
        size_t size = sizeof stream->packed - stream->zlib.avail_out;
        if (fwrite(stream->packed, 1, size, stream->file) < size) return false;
    } while (stream->zlib.avail_out == 0);
    return true;
}

static ssize_t write_packed(void *data, const char *buffer, size_t size) {
    gzip_stream *stream = data;
    for (size_t done = 0; done < size; done += MOST_AT_ONCE) {
        stream->zlib.next_in = (unsigned char *)buffer + done;
        stream->zlib.avail_in = size - done < MOST_AT_ONCE ? (unsigned)(size - done) : MOST_AT_ONCE;
        if (!pack(stream, Z_NO_FLUSH)) return 0;
    }
    return (ssize_t)size;
}

static int close_writer(void *data) {
    gzip_stream *stream = data;
    bool ok = pack(stream, Z_FINISH);
    deflateEnd(&stream->zlib);
    ok &= fclose(stream->file) == 0;
    free(stream);
    return ok ? 0 : EOF;
}

FILE *gzip_reader(FILE *file, size_t cap, fc_error *failure) {
    gzip_stream *stream = must_have(calloc(1, sizeof *stream));
    stream->file = file;
    stream->cap = cap;
    stream->failure = failure;
    if (inflateInit2(&stream->zlib, GZIP_WINDOW) != Z_OK) must_have(NULL);
    return must_have(fopencookie(
        stream, "r", (cookie_io_functions_t){.read = read_unpacked, .close = close_reader}));
}

FILE *gzip_writer(FILE *file, fc_error *error) {
    (void)error;
    gzip_stream *stream = must_have(calloc(1, sizeof *stream));
    stream->file = file;
    if (deflateInit2(&stream->zlib, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        must_have(NULL);
    return must_have(fopencookie(
        stream, "w", (cookie_io_functions_t){.write = write_packed, .close = close_writer}));
}

#else

FILE *gzip_writer(FILE *file, fc_error *error) {
    (void)file;
    fc_fail(error, FC_ERROR_UNSUPPORTED,
            "this fusecast was built without .gz files; install zlib1g-dev and build it again");
    return NULL;
}

FILE *gzip_reader(FILE *file, size_t cap, fc_error *failure) {
    (void)cap;
    return gzip_writer(file, failure);
}

#endif
