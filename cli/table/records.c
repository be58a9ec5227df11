#include "table/records.h"

#include <ctype.h>

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/report.h"
#include "table/cell.h"

enum {
    WINDOW = 1 << 17,
    WORD = sizeof(uint64_t),
    STRETCH = 64, /* bytes, which have a bit each in a word */
    LONGEST_ENDING = 3,
    LONGEST_QUOTED = 16 << 20 /* of a record that runs over several lines */
};

void records_open(record_reader *records, const table_bytes *bytes, place start, off_t end,
                  char delimiter) {
    *records = (record_reader){
        .next = start, .descriptor = bytes->descriptor, .end = end, .delimiter = delimiter};
}

void records_close(record_reader *records) {
    free(records->window.data);
    free(records->text.data);
    free(records->spans.data);
}

/* ---- Lines ---- */

/* Moves the window to the next line, and makes it longer than `least`. */
static bool refill(record_reader *records, size_t least) {
    off_t left = records->end - records->next.offset;
    size_t size = (off_t)(2 * least + WINDOW) < left ? 2 * least + WINDOW : (size_t)left;
    records->window.size = 0;
    records->window_start = records->next.offset;
    char *text = buffer_extend(&records->window, size);
    text[size] = '\0';
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(records->descriptor, text + done, size - done,
                              records->window_start + (off_t)done);
        if (count < 0) return !system_failure("read", &records->failure);
        if (count == 0) return !fc_fail(&records->failure, FC_ERROR_IO, "the file was cut short");
        done += (size_t)count;
    }
    records->has_returns = memchr(text, '\r', size) != NULL;
    return memchr(text, '\0', size) ? !refuse_binary(&records->failure) : true;
}

static size_t ending_length(const char *at) {
    /* Python's csv module writes CR CR LF on Windows, unless it is told not to. */
    if (at[0] == '\r' && at[1] == '\r' && at[2] == '\n') return 3;
    return at[0] == '\r' && at[1] == '\n' ? 2 : at[0] != '\0';
}

const char *records_line(record_reader *records, size_t *length) {
    while (records->next.offset < records->end && records->failure.status == FC_OK) {
        off_t window_end = records->window_start + (off_t)records->window.size;
        *length = 0;
        if (records->next.offset >= records->window_start && records->next.offset < window_end) {
            const char *line =
                (char *)records->window.data + (records->next.offset - records->window_start);
            /* Looking for one byte is several times faster than for either of two. */
            const char *newline = records->has_returns ? NULL : strchr(line, '\n');
            *length = newline ? (size_t)(newline - line) : strcspn(line, "\r\n");
            off_t stop = records->next.offset + (off_t)*length;
            if (stop + LONGEST_ENDING <= window_end || window_end == records->end) {
                records->is_cut_off = stop == records->end;
                records->next =
                    (place){stop + (off_t)ending_length(line + *length), records->next.line + 1};
                return line;
            }
        }
        refill(records, *length);
    }
    return NULL;
}

/* ---- Cells ---- */

/* A whole word of zeros follows the text. */
static void append_text(record_reader *records, const char *text, size_t length) {
    char *copy = memcpy(buffer_extend(&records->text, length + WORD), text, length);
    memset(copy + length, 0, WORD);
    records->text.size -= WORD;
}

static void add_cell(record_reader *records, cell_span span) {
    if (records->spans.size < (records->count + 1) * sizeof span)
        buffer_extend(&records->spans, sizeof span);
    ((cell_span *)records->spans.data)[records->count++] = span;
}

static bool is_blank(const record_reader *records, char byte) {
    return byte == ' ' || (byte == '\t' && records->delimiter != '\t');
}

static bool is_delimiter(const record_reader *records, char byte) {
    return byte == records->delimiter || (byte == '\t' && records->delimiter == ' ');
}

static size_t skip_blanks(const record_reader *records, size_t at) {
    while (is_blank(records, ((const char *)records->text.data)[at])) at++;
    return at;
}

static bool span_is_number(const record_reader *records, cell_span span) {
    char *text = records->text.data;
    size_t length = span.to - span.from;
    if (length >= LONGEST_NUMBER || memchr(text + span.from, '#', length)) return false;
    size_t from = (size_t)(cell_trim(text + span.from, &length) - text);
    char cut = text[from + length];
    text[from + length] = '\0';
    bool numeric = cell_is_number(text + from);
    text[from + length] = cut;
    return numeric;
}

/* "1,2 # why" ends in a comment, but "Room #5,3" and "1,#N/A" do not. `so_far` ends at the sign. */
static bool starts_comment(const record_reader *records, cell_span so_far) {
    const char *sign = (const char *)records->text.data + so_far.to;
    if (records->keeps_comments || records->is_comment || starts_with_error_code(sign))
        return false;
    if (so_far.to > 0 && sign[-1] == '.' && isupper((unsigned char)sign[1]))
        return false; /* 1.#IND */
    bool stands_alone = so_far.to > 0 && is_blank(records, sign[-1]) &&
                        (sign[1] == '\0' || is_blank(records, sign[1]));
    if (records->delimiter == ' ' && so_far.from == so_far.to && records->count > 0)
        return stands_alone || span_is_number(records, record_span(records, records->count - 1));
    return span_is_number(records, so_far) ||
           (stands_alone && records->count + 1 >= records->columns);
}

/* Takes the quotes off the cell at `*at`, in place, and moves `*at` past it. A stray quote within a
 * line is harmless. One that runs over lines could swallow rows, so those are held to the standard.
 */
static bool unquote(record_reader *records, size_t *at, cell_span *span) {
    bool many_lines = false;
    size_t read = *at + 1;
    *span = (cell_span){*at, *at, true};
    for (;;) {
        char *text = records->text.data;
        if (text[read] == '\0') {
            size_t length = 0;
            const char *line = records->is_comment || read > LONGEST_QUOTED
                                   ? NULL
                                   : records_line(records, &length);
            if (!line) return false;
            append_text(records, " ", 1);
            append_text(records, line, length);
            many_lines = true;
        } else if (text[read] != '"' || text[read + 1] == '"') {
            text[span->to++] = text[read];
            read += text[read] == '"' ? 2 : 1;
        } else {
            *at = records->delimiter == ' ' ? read + 1 : skip_blanks(records, read + 1);
            if (text[*at] == '\0' || text[*at] == '#' || is_delimiter(records, text[*at]))
                return true;
            if (many_lines) return false;
            /* As in `"Best" results`, the quotes were only a part of the cell. */
            while (text[read] != '\0' && !is_delimiter(records, text[read]))
                text[span->to++] = text[read++];
            *at = read;
            return true;
        }
    }
}

/* False if a quote is not closed. */
static bool split_with_care(record_reader *records, bool with_quotes) {
    for (size_t at = 0;; at++) {
        at = skip_blanks(records, at);
        cell_span span = {at, at, false};
        const char *text = records->text.data;
        if (with_quotes && text[at] == '"') {
            if (!unquote(records, &at, &span)) return false;
            text = records->text.data;
        } else {
            while (text[at] != '\0' && !is_delimiter(records, text[at]) &&
                   (text[at] != '#' || !starts_comment(records, span)))
                span.to = ++at;
        }
        if (span.to > span.from || span.is_quoted || records->delimiter != ' ')
            add_cell(records, span);
        records->ends_in_comment = text[at] == '#';
        if (!is_delimiter(records, text[at])) return true;
    }
}

/* The top bit of each byte of `word` that is `byte`. */
static uint64_t bytes_equal(uint64_t word, char byte) {
    const uint64_t ones = 0x0101010101010101;
    uint64_t difference = word ^ (ones * (unsigned char)byte);
    return ~(((difference & 0x7f * ones) + 0x7f * ones) | difference) & 0x80 * ones;
}

/* A bit for each delimiter among the first STRETCH of `size` bytes. */
static uint64_t delimiters_in(const char *text, size_t size, char delimiter, uint64_t *signs) {
    uint64_t bits = 0;
    for (size_t at = 0; at < size && at < STRETCH; at += WORD) {
        uint64_t word = 0;
        memcpy(&word, text + at, WORD);
        if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) word = __builtin_bswap64(word);
        /* A quote and a # differ only in their lowest bit. */
        *signs |= bytes_equal(word | 0x0101010101010101, '#');
        /* The product gathers the bytes' top bits in its own top byte. */
        bits |= (bytes_equal(word, delimiter) * 0x0002040810204081 >> 56) << at;
    }
    return bits;
}

/* Most lines of most tables come this way, so it does not branch on each byte. False, with no
 * cells, if the line has a quote or a #. */
static bool split_plainly(record_reader *records) {
    const char *text = records->text.data;
    size_t size = records->text.size;
    size_t count = 0;
    size_t from = 0;
    uint64_t signs = 0;
    for (size_t at = 0; at <= size; at += STRETCH) {
        uint64_t found = delimiters_in(text + at, size - at, records->delimiter, &signs);
        if (signs) return false;
        if (records->spans.size <= (count + STRETCH) * sizeof(cell_span))
            buffer_extend(&records->spans, (STRETCH + 1) * sizeof(cell_span));
        for (cell_span *spans = records->spans.data; found; found &= found - 1) {
            size_t to = at + (size_t)__builtin_ctzll(found);
            spans[count++] = (cell_span){from, to, false};
            from = to + 1;
        }
    }
    records->count = count;
    add_cell(records, (cell_span){from, size, false});
    return true;
}

static void start_record(record_reader *records, const char *line, size_t length) {
    records->count = records->extent = records->open_quote = records->text.size = 0;
    records->ends_in_comment = false;
    append_text(records, line, length);
}

void records_split(record_reader *records, const char *line) {
    records->keeps_comments = true;
    start_record(records, line, strlen(line));
    if (split_with_care(records, true)) return;
    start_record(records, line, strlen(line));
    split_with_care(records, false);
}

/* Reads the line again, with its quotes as text. */
static void give_up_quotes(record_reader *records) {
    size_t column = records->count + 1;
    size_t length = 0;
    records_seek(records, records->start);
    const char *line = records_line(records, &length);
    start_record(records, line ? line : "", line ? length : 0);
    split_with_care(records, false);
    records->open_quote = column;
}

bool records_next(record_reader *records) {
    records->start = records->next;
    size_t length = 0;
    const char *line = records_line(records, &length);
    if (!line) return false;
    start_record(records, line, length);
    line = records->text.data;
    const char *visible = is_trimmed(line, length) ? line : cell_trim(line, &length);
    records->is_comment = length > 0 && *visible == '#' && !records->keeps_comments &&
                          !starts_with_error_code(visible);
    if (length == 0 && !(records->delimiter == '\t' && strchr(line, '\t'))) return true;
    bool is_plain = records->delimiter != ' ' && split_plainly(records);
    if (!is_plain && !split_with_care(records, true)) give_up_quotes(records);
    records->extent = records->count;
    while (records->extent > 0 && !*record_cell(records, records->extent - 1)) records->extent--;
    return true;
}

/* Most cells of a wide table are never asked for, so each is trimmed only now. */
const char *record_cell(const record_reader *records, size_t column) {
    if (column >= records->count) return "";
    cell_span *span = (cell_span *)records->spans.data + column;
    char *text = records->text.data;
    size_t length = span->to - span->from;
    if (!is_trimmed(text + span->from, length)) {
        span->from = (size_t)(cell_trim(text + span->from, &length) - text);
        span->to = span->from + length;
    }
    text[span->to] = '\0';
    return text + span->from;
}
