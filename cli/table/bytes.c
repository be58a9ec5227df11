#include "table/bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/report.h"
#include "disk/temporary.h"

enum { CHUNK = 1 << 16, MOST_IN_MEMORY = 16 << 20, CTRL_Z = 0x1a };

fc_status refuse_binary(fc_error *error) {
    return fc_fail(error, FC_ERROR_FORMAT,
                   "neither a file of arrays nor UTF-8 text: for UTF-16 give --encoding utf-16, "
                   "and for .npz, HDF5 or netCDF give the file itself, not a pipe");
}

static fc_status move_to_disk(table_bytes *copy, const char *folder, fc_error *error) {
    temporary *file = temporary_open(folder, 0600, error);
    if (!file) return blame(folder, error);
    int memory = copy->descriptor;
    copy->descriptor = fcntl(temporary_descriptor(file), F_DUPFD_CLOEXEC, 0);
    off_t done = 0;
    static char block[CHUNK];
    for (ssize_t size = 0; (size = pread(memory, block, sizeof block, done)) > 0 &&
                           write(copy->descriptor, block, (size_t)size) == size;)
        done += size;
    fc_status status = done < copy->end ? system_failure("write a temporary copy", error) : FC_OK;
    temporary_close(file);
    close(memory);
    return status;
}

static fc_status append(table_bytes *copy, const char *text, size_t size, const char *folder,
                        fc_error *error) {
    if (memchr(text, '\0', size)) return refuse_binary(error);
    bool outgrows = copy->end <= MOST_IN_MEMORY && copy->end + (off_t)size > MOST_IN_MEMORY;
    if (outgrows && move_to_disk(copy, folder, error) != FC_OK) return error->status;
    for (size_t done = 0; done < size;) {
        ssize_t written = write(copy->descriptor, text + done, size - done);
        if (written < 0) return system_failure("write a temporary copy", error);
        done += (size_t)written;
    }
    copy->end += (off_t)size;
    return FC_OK;
}

/* `decoder` may be NULL. */
static fc_status copy_text(table_bytes *copy, const table_source *source, iconv_t decoder,
                           fc_error *error) {
    static char raw[CHUNK];
    static char decoded[8 * CHUNK];
    size_t held = 0; /* the start of a character that the last chunk cut */
    for (size_t count = 0; (count = fread(raw + held, 1, CHUNK - held, source->file)) > 0;) {
        char *in = raw;
        char *out = decoded;
        size_t room = sizeof decoded;
        held = decoder ? held + count : 0;
        if (decoder && iconv(decoder, &in, &held, &out, &room) == (size_t)-1 && errno != EINVAL)
            break;
        memmove(raw, in, held);
        size_t size = decoder ? (size_t)(out - decoded) : count;
        if (append(copy, decoder ? decoded : raw, size, source->spill_folder, error) != FC_OK)
            return error->status;
    }
    if (ferror(source->file)) return system_failure("read", error);
    if (held == 0) return FC_OK;
    return fc_fail(error, FC_ERROR_FORMAT, "the text is not in %s", source->dialect.encoding);
}

static fc_status open_copy(table_bytes *copy, const table_source *source, fc_error *error) {
    const char *encoding = source->dialect.encoding;
    iconv_t decoder = encoding ? iconv_open("UTF-8", encoding) : NULL;
    if (decoder == (iconv_t)-1)
        return fc_fail(error, FC_ERROR_VALUE, "'%s' is not among the encodings of `iconv -l`",
                       excerpt_of(encoding).text);
    *copy = (table_bytes){.descriptor = memfd_create("table", MFD_CLOEXEC)};
    fc_status status = copy_text(copy, source, decoder, error);
    if (decoder) iconv_close(decoder);
    if (status != FC_OK) bytes_close(copy);
    return status;
}

/* Steps back through the text, a block at a time. */
typedef struct backwards {
    const table_bytes *bytes;
    off_t offset; /* of the byte that was returned last */
    size_t left;
    unsigned char block[4096];
} backwards;

static int previous_byte(backwards *from) {
    if (from->left == 0) {
        off_t before = from->offset - from->bytes->start;
        size_t size = before < (off_t)sizeof from->block ? (size_t)before : sizeof from->block;
        if (pread(from->bytes->descriptor, from->block, size, from->offset - (off_t)size) <= 0)
            return EOF;
        from->left = size;
    }
    from->offset--;
    return from->block[--from->left];
}

/* Where the previous line that is not blank begins, or -1. */
static off_t previous_line(backwards *from) {
    bool filled = false;
    for (int byte = 0; (byte = previous_byte(from)) != EOF;) {
        if (filled && (byte == '\n' || byte == '\r')) return from->offset + 1;
        filled |= byte > ' ';
    }
    return filled ? from->bytes->start : -1;
}

off_t bytes_last_lines(const table_bytes *bytes, size_t count) {
    backwards from = {.bytes = bytes, .offset = bytes->end};
    off_t offset = bytes->end;
    for (size_t line = 0; line < count && offset >= 0; line++) offset = previous_line(&from);
    return offset < 0 ? bytes->start : offset;
}

size_t bytes_lines_after(const table_bytes *bytes, off_t offset) {
    backwards from = {.bytes = bytes, .offset = bytes->end};
    size_t count = 0;
    while (previous_line(&from) >= offset) count++;
    return count;
}

static void trim(table_bytes *bytes) {
    static const char mark[] = "\ufeff";
    char first[sizeof mark] = "";
    if (pread(bytes->descriptor, first, strlen(mark), bytes->start) > 0 && strcmp(first, mark) == 0)
        bytes->start += (off_t)strlen(mark);
    backwards from = {.bytes = bytes, .offset = bytes->end};
    for (int byte = previous_byte(&from); byte == CTRL_Z || byte == '\n' || byte == '\r';
         byte = previous_byte(&from))
        if (byte == CTRL_Z) bytes->end = from.offset;
}

fc_status bytes_open(table_bytes *bytes, const table_source *source, fc_error *error) {
    int descriptor = fileno(source->file);
    struct stat file;
    /* Files in /proc claim to be empty. */
    if (!source->dialect.encoding && fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode) &&
        file.st_size > ftello(source->file))
        *bytes = (table_bytes){fcntl(descriptor, F_DUPFD_CLOEXEC, 0), ftello(source->file),
                               file.st_size};
    else if (open_copy(bytes, source, error) != FC_OK)
        return error->status;
    trim(bytes);
    return FC_OK;
}

void bytes_close(const table_bytes *bytes) { close(bytes->descriptor); }
