/* Any bytes as a .npy file. What is read must print, and must survive being written and read. */
#include <stdlib.h>
#include <string.h>

#include "fusecast/io.h"

typedef struct image {
    char *bytes;
    size_t size;
} image;

static fc_array *read_image(image file) {
    FILE *stream = fmemopen(file.bytes, file.size, "rb");
    if (!stream) abort();
    fc_error error = {0};
    fc_array *array = fc_npy_read(NULL, stream, &error);
    if (!array && (error.status == FC_OK || error.message[0] == '\0')) abort();
    fclose(stream);
    return array;
}

static image capture(fc_status (*write)(const fc_array *, FILE *, fc_error *),
                     const fc_array *array) {
    image file = {NULL, 0};
    FILE *stream = open_memstream(&file.bytes, &file.size);
    if (!stream || write(array, stream, NULL) != FC_OK) abort();
    fclose(stream);
    return file;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fc_array *array = read_image((image){(char *)data, size});
    if (!array) return 0;
    free(capture(fc_array_print, array).bytes);

    image first = capture(fc_npy_write, array);
    fc_array *again = read_image(first);
    image second = capture(fc_npy_write, again);
    if (first.size != second.size || memcmp(first.bytes, second.bytes, first.size) != 0) abort();
    free(first.bytes);
    free(second.bytes);
    fc_array_release(array);
    fc_array_release(again);
    return 0;
}
