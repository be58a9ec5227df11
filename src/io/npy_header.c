/* The header of a .npy file: a signature, a version, a length, and a Python dictionary such as
 * {'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), } padded with blanks. */
#include "fusecast/io.h"
#include "io/stream.h"

#define SIGNATURE "\x93NUMPY"
#define NATIVE_ORDER (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>')
#define OTHER_ORDER (NATIVE_ORDER == '<' ? '>' : '<')

enum { SIGNATURE_BYTES = 6, WORD_BYTES = 32, HEADER_ALIGNMENT = 64 };
enum { HAS_DESCR = 1, HAS_ORDER = 2, HAS_SHAPE = 4, HAS_ALL = 7 };

/* Reads the dictionary straight from the file, so that its length needs no buffer. */
typedef struct scanner {
    FILE *file;
    uint32_t left;
    int next; /* EOF at the end of the header */
    fc_error *error;
} scanner;

static void step(scanner *in) {
    in->next = in->left > 0 ? getc(in->file) : EOF;
    if (in->next != EOF) in->left--;
}

static int peek(scanner *in) {
    while (in->next == ' ' || in->next == '\t' || in->next == '\r' || in->next == '\n') step(in);
    return in->next;
}

static bool accept(scanner *in, char character) {
    if (peek(in) != character) return false;
    step(in);
    return true;
}

static bool accept_word(scanner *in, const char *word) {
    if (peek(in) != *word) return false;
    for (; *word && in->next == *word; word++) step(in);
    return *word == '\0';
}

static fc_status malformed(const scanner *in, const char *expected) {
    if (ferror(in->file)) return fc_stream_failed("read", in->error);
    if (feof(in->file))
        return fc_fail(in->error, FC_ERROR_FORMAT, "the .npy file is truncated within its header");
    return fc_fail(in->error, FC_ERROR_FORMAT, "the .npy header is damaged: expected %s", expected);
}

static bool read_string(scanner *in, char *text) {
    int quote = peek(in);
    if (quote != '\'' && quote != '"') return false;
    step(in);
    for (int length = 0; length < WORD_BYTES - 1 && in->next != quote; length++) {
        if (in->next < ' ' || in->next > '~') return false;
        *text++ = (char)in->next;
        step(in);
    }
    *text = '\0';
    return in->next == quote && accept(in, (char)quote);
}

static const char *describe_kind(char kind) {
    switch (kind) {
    case 'O': return "pickled Python objects";
    case 'S':
    case 'U': return "strings";
    case 'M':
    case 'm': return "dates or durations";
    case 'V': return "records";
    default: return "numbers of a dtype that Fusecast lacks";
    }
}

/* "f8", or one of NumPy's letters or names. 'l' and "int" mean what they do on this machine. */
static fc_dtype dtype_spelt(const char *code) {
    enum {
        LONG = sizeof(long) == 8 ? FC_INT64 : FC_INT32,
        INTP = sizeof(void *) == 8 ? FC_INT64 : FC_INT32
    };
    static const struct {
        const char *letter, *name;
        int dtype;
    } others[] = {{"?", "bool_", FC_BOOL},
                  {"b", "byte", FC_INT8},
                  {"B", "ubyte", FC_UINT8},
                  {"h", "short", FC_INT16},
                  {"H", "ushort", FC_UINT16},
                  {"i", "intc", FC_INT32},
                  {"I", "uintc", FC_UINT32},
                  {"l", "long", LONG},
                  {"L", "ulong", LONG + 1},
                  {"q", "longlong", FC_INT64},
                  {"Q", "ulonglong", FC_UINT64},
                  {"n", "int", INTP},
                  {"n", "int_", INTP},
                  {"N", "uint", INTP + 1},
                  {"p", "intp", INTP},
                  {"P", "uintp", INTP + 1},
                  {"e", "half", FC_FLOAT16},
                  {"f", "single", FC_FLOAT32},
                  {"d", "double", FC_FLOAT64},
                  {"d", "float", FC_FLOAT64},
                  {"F", "csingle", FC_COMPLEX64},
                  {"D", "cdouble", FC_COMPLEX128},
                  {"D", "complex", FC_COMPLEX128}};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        if (strcmp(code, others[i].letter) == 0 || strcmp(code, others[i].name) == 0)
            return (fc_dtype)others[i].dtype;
    for (int number = FC_BOOL; number <= FC_COMPLEX128; number++) {
        fc_dtype dtype = (fc_dtype)number;
        char name[WORD_BYTES];
        snprintf(name, sizeof name, "%c%zu", fc_dtype_kind(dtype), fc_dtype_size(dtype));
        if (strcmp(code, name) == 0) return dtype;
    }
    return fc_dtype_named(code);
}

static fc_status read_dtype(scanner *in, fc_npy_header *header) {
    if (peek(in) == '[')
        return fc_fail(in->error, FC_ERROR_FORMAT,
                       "the .npy file holds records (a structured dtype); save one field of them");
    char text[WORD_BYTES] = "";
    if (!read_string(in, text)) return malformed(in, "a dtype");
    const char *code = text + (strspn(text, "<>|=") > 0);
    header->dtype = dtype_spelt(code);
    header->byte_swapped = text[0] == OTHER_ORDER && fc_dtype_size(header->dtype) > 1;
    if (header->dtype) return FC_OK;
    return fc_fail(in->error, FC_ERROR_FORMAT, "the .npy file holds %s ('%s')",
                   describe_kind(code[0]), text);
}

static fc_status read_order(scanner *in, fc_npy_header *header) {
    header->fortran_order = peek(in) == 'T';
    if (accept_word(in, header->fortran_order ? "True" : "False")) return FC_OK;
    return malformed(in, "True or False");
}

static fc_status too_large(fc_error *error) {
    return fc_fail(error, FC_ERROR_LIMIT, "the shape in the .npy header is too large to address");
}

static fc_status read_shape(scanner *in, fc_npy_header *header) {
    if (!accept(in, '(')) return malformed(in, "a shape");
    for (header->rank = 0; !accept(in, ')');) {
        if (peek(in) < '0' || in->next > '9') return malformed(in, "the length of an axis");
        if (header->rank == FC_MAX_RANK)
            return fc_fail(in->error, FC_ERROR_LIMIT, "the array has more than %d axes",
                           FC_MAX_RANK);
        ptrdiff_t length = 0;
        for (; in->next >= '0' && in->next <= '9'; step(in))
            if (__builtin_mul_overflow(length, 10, &length) ||
                __builtin_add_overflow(length, in->next - '0', &length))
                return too_large(in->error);
        header->lengths[header->rank++] = length;
        accept(in, 'L'); /* Python 2 wrote long integers so */
        if (!accept(in, ',') && peek(in) != ')') return malformed(in, "',' or ')' in the shape");
    }
    return FC_OK;
}

static fc_status read_entry(scanner *in, fc_npy_header *header, unsigned *seen) {
    char key[WORD_BYTES];
    if (!read_string(in, key) || !accept(in, ':')) return malformed(in, "a key and a colon");
    if (strcmp(key, "descr") == 0) {
        *seen |= HAS_DESCR;
        return read_dtype(in, header);
    }
    if (strcmp(key, "fortran_order") == 0) {
        *seen |= HAS_ORDER;
        return read_order(in, header);
    }
    *seen |= HAS_SHAPE;
    return strcmp(key, "shape") == 0 ? read_shape(in, header) : malformed(in, "a known key");
}

static fc_status read_dictionary(scanner *in, fc_npy_header *header) {
    unsigned seen = 0;
    if (!accept(in, '{')) return malformed(in, "'{'");
    while (!accept(in, '}')) {
        fc_status status = read_entry(in, header, &seen);
        if (status != FC_OK) return status;
        if (!accept(in, ',') && peek(in) != '}') return malformed(in, "',' or '}'");
    }
    if (seen != HAS_ALL) return malformed(in, "'descr', 'fortran_order' and 'shape'");
    return peek(in) == EOF && in->left == 0 ? FC_OK : malformed(in, "only blanks after '}'");
}

static fc_status read_preamble(scanner *in) {
    unsigned char bytes[SIGNATURE_BYTES + 2];
    size_t count = fread(bytes, 1, sizeof bytes, in->file);
    if (count == 0 && !ferror(in->file))
        return fc_fail(in->error, FC_ERROR_FORMAT, "the file is empty, or at its end");
    if (count >= 2 && memcmp(bytes, "PK", 2) == 0)
        return fc_fail(in->error, FC_ERROR_FORMAT,
                       "this is a zip archive such as .npz; unzip it to get its .npy files");
    if (memcmp(bytes, SIGNATURE, count < SIGNATURE_BYTES ? count : SIGNATURE_BYTES) != 0)
        return fc_fail(in->error, FC_ERROR_FORMAT, "not a .npy file: it lacks NumPy's signature");
    if (count < sizeof bytes) return malformed(in, "a version");

    int major = bytes[SIGNATURE_BYTES];
    int minor = bytes[SIGNATURE_BYTES + 1];
    if (major < 1 || major > 3 || minor != 0)
        return fc_fail(in->error, FC_ERROR_FORMAT,
                       "the .npy format version is %d.%d; 1.0, 2.0 and 3.0 can be read", major,
                       minor);
    size_t width = major == 1 ? 2 : 4;
    if (fread(bytes, 1, width, in->file) < width) return malformed(in, "a length");
    while (width > 0) in->left = in->left << 8 | bytes[--width];
    step(in);
    return FC_OK;
}

/* -1 on overflow. As in NumPy, an empty axis does not excuse the others: strides must fit too. */
static ptrdiff_t element_bytes(const fc_npy_header *header) {
    ptrdiff_t bytes = (ptrdiff_t)fc_dtype_size(header->dtype);
    bool empty = false;
    for (int axis = 0; axis < header->rank; axis++) {
        ptrdiff_t length = header->lengths[axis];
        empty |= length == 0;
        if (length < 0 || (length > 0 && __builtin_mul_overflow(bytes, length, &bytes))) return -1;
    }
    return empty ? 0 : bytes;
}

static fc_status check_size(FILE *file, const fc_npy_header *header, fc_error *error) {
    ptrdiff_t bytes = element_bytes(header);
    if (bytes < 0) return too_large(error);
    long start = ftell(file);
    if (start < 0 || fseek(file, 0, SEEK_END) != 0) return FC_OK;
    long end = ftell(file);
    if (fseek(file, start, SEEK_SET) != 0) return fc_stream_failed("read", error);
    if (end - start >= bytes) return FC_OK;
    return fc_fail(error, FC_ERROR_FORMAT,
                   "the .npy file is truncated: it has %ld of its %td bytes of elements",
                   end - start, bytes);
}

fc_status fc_npy_read_header(FILE *file, fc_npy_header *header, fc_error *error) {
    scanner in = {.file = file, .error = error};
    fc_npy_header found = {0};
    fc_status status = read_preamble(&in);
    if (status == FC_OK) status = read_dictionary(&in, &found);
    if (status == FC_OK) status = check_size(file, &found, error);
    if (status == FC_OK) *header = found;
    return status;
}

/* The same bytes as NumPy writes, with its room for the slowest axis to grow to 21 digits. */
static int write_dictionary(const fc_npy_header *header, char *text, size_t size) {
    size_t item = fc_dtype_size(header->dtype);
    int order = header->byte_swapped ? OTHER_ORDER : NATIVE_ORDER;
    int used = snprintf(text, size, "{'descr': '%c%c%zu', 'fortran_order': %s, 'shape': (",
                        item == 1 ? '|' : order, fc_dtype_kind(header->dtype), item,
                        header->fortran_order ? "True" : "False");
    int room = 0;
    for (int axis = 0; axis < header->rank; axis++) {
        used += snprintf(text + used, size - (size_t)used, "%s%td", axis > 0 ? ", " : "",
                         header->lengths[axis]);
        if (axis == 0 || header->fortran_order)
            room = 21 - snprintf(NULL, 0, "%td", header->lengths[axis]);
    }
    return used + snprintf(text + used, size - (size_t)used, "%s), }%*s",
                           header->rank == 1 ? "," : "", room, "");
}

fc_status fc_npy_write_header(const fc_npy_header *header, FILE *file, fc_error *error) {
    if (header->dtype < FC_BOOL || header->dtype > FC_COMPLEX128 || header->rank < 0 ||
        header->rank > FC_MAX_RANK || element_bytes(header) < 0)
        return fc_fail(error, FC_ERROR_VALUE, "a .npy header needs a valid dtype and shape");
    char text[128 + FC_MAX_RANK * sizeof ", 9223372036854775807"];
    int length = write_dictionary(header, text, sizeof text) + 1;
    int padding = HEADER_ALIGNMENT - (SIGNATURE_BYTES + 4 + length) % HEADER_ALIGNMENT;
    length += padding;
    fprintf(file, SIGNATURE "%c%c%c%c%s%*s\n", 1, 0, length % 256, length / 256, text, padding, "");
    return fc_stream_finish(file, error);
}
