/* Lays out an array in brackets and lines, as NumPy's `print` does. */
#include "fusecast/io.h"
#include "io/column.h"
#include "io/elements.h"
#include "io/stream.h"

enum { LINE_WIDTH = 75, MOST_IN_FULL = 1000, EDGE_ITEMS = 3, BATCH_BYTES = 1024 };

/* Steps through the elements that are shown, in C order. */
typedef struct cursor {
    fc_shape shape;
    bool abridged;
    ptrdiff_t index[FC_MAX_RANK];
    int axis;     /* the outermost that moved in the last step; -1 at the first element */
    bool skipped; /* that step jumped over elements */
} cursor;

typedef struct printer {
    FILE *file;
    fc_column column;
    int position; /* on the line, counting the blanks that are owed */
    int blanks;   /* held back, since a line that wraps does not end in any */
} printer;

typedef void visitor(printer *out, const cursor *at, const void *element);

static bool advance(cursor *at) {
    for (at->axis = at->shape.rank - 1; at->axis >= 0; at->axis--) {
        ptrdiff_t length = at->shape.lengths[at->axis];
        ptrdiff_t *index = &at->index[at->axis];
        ++*index;
        at->skipped = at->abridged && *index == EDGE_ITEMS && length - EDGE_ITEMS > EDGE_ITEMS;
        if (at->skipped) *index = length - EDGE_ITEMS;
        if (*index < length) return true;
        *index = 0;
    }
    return false;
}

static fc_status visit_shown(const fc_array *array, printer *out, visitor *visit, fc_error *error) {
    fc_shape shape = fc_array_shape(array);
    bool abridged = !out->column.exact && fc_shape_size(shape) > MOST_IN_FULL;
    cursor at = {.shape = shape, .abridged = abridged, .axis = -1};
    /* An array that is read through a function may be slow to give one element. */
    _Alignas(double) char batch[BATCH_BYTES];
    size_t size = fc_dtype_size(out->column.dtype);
    ptrdiff_t most = abridged ? 1 : (ptrdiff_t)(sizeof batch / size);
    do {
        ptrdiff_t number = 0;
        for (int axis = 0; axis < shape.rank; axis++)
            number = number * shape.lengths[axis] + at.index[axis];
        ptrdiff_t left = fc_shape_size(shape) - number;
        fc_status status =
            number % most
                ? FC_OK
                : fc_elements_read(array, number, left < most ? left : most, batch, error);
        if (status != FC_OK) return status;
        visit(out, &at, batch + (size_t)(number % most) * size);
    } while (advance(&at));
    return FC_OK;
}

static void repeat(const printer *out, char character, int count) {
    for (int i = 0; i < count; i++) fputc(character, out->file);
}

static void start_line(printer *out, int newlines, int indent) {
    repeat(out, '\n', newlines);
    repeat(out, ' ', indent);
    out->position = indent;
    out->blanks = 0;
}

static void put_word(printer *out, const char *word, int rank) {
    int length = (int)strlen(word);
    if (out->position > rank) {
        out->position++;
        out->blanks++;
        if (out->position + length > LINE_WIDTH - rank) start_line(out, 1, rank);
    }
    int visible = length;
    while (word[visible - 1] == ' ') visible--;
    fprintf(out->file, "%*s%.*s", out->blanks, "", visible, word);
    out->blanks = length - visible;
    out->position += length;
}

static void close_brackets(const printer *out, int count) {
    repeat(out, ' ', out->blanks);
    repeat(out, ']', count);
}

static void note_range(printer *out, const cursor *at, const void *element) {
    (void)at;
    fc_column_note_range(&out->column, element);
}

static void measure(printer *out, const cursor *at, const void *element) {
    (void)at;
    fc_column_measure(&out->column, element);
}

static void put_element(printer *out, const cursor *at, const void *element) {
    int rank = at->shape.rank;
    int depth = rank - 1 - at->axis; /* the brackets that close and open here */
    if (at->axis >= 0 && depth > 0) {
        close_brackets(out, depth);
        start_line(out, depth, at->axis + 1);
        if (at->skipped) {
            fputs("...", out->file);
            start_line(out, depth, at->axis + 1);
        }
    } else if (at->skipped) {
        put_word(out, "...", rank);
    }
    repeat(out, '[', depth);
    out->position += depth;
    char text[FC_COLUMN_TEXT];
    fc_column_write(&out->column, element, text);
    put_word(out, text, rank);
}

static void put_scalar(printer *out, const cursor *at, const void *element) {
    (void)at;
    char text[FC_COLUMN_TEXT];
    fputs(fc_element_text(out->column.dtype, element, text, sizeof text), out->file);
}

static fc_status put_array(const fc_array *array, printer *out, fc_error *error) {
    fc_shape shape = fc_array_shape(array);
    if (shape.rank == 0) return visit_shown(array, out, put_scalar, error);
    if (fc_shape_size(shape) == 0) {
        fputs("[]", out->file);
        return FC_OK;
    }
    fc_status status = visit_shown(array, out, note_range, error);
    if (status == FC_OK) status = visit_shown(array, out, measure, error);
    if (status == FC_OK) status = visit_shown(array, out, put_element, error);
    if (status == FC_OK) close_brackets(out, shape.rank);
    return status;
}

static fc_status print(const fc_array *array, bool exact, FILE *file, fc_error *error) {
    fc_status status = fc_elements_check(array, error);
    if (status != FC_OK) return status;
    printer out = {.file = file, .column = {.dtype = fc_array_dtype(array), .exact = exact}};
    status = put_array(array, &out, error);
    if (status != FC_OK) return status;
    fputc('\n', file);
    return fc_stream_finish(file, error);
}

fc_status fc_array_print(const fc_array *array, FILE *file, fc_error *error) {
    return print(array, false, file, error);
}

fc_status fc_array_print_exact(const fc_array *array, FILE *file, fc_error *error) {
    return print(array, true, file, error);
}
