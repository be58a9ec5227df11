#include "destination.h"

#include <string.h>
#include <strings.h>

static const struct {
    const char *extension;
    output_format format;
    container_kind container;
} endings[] = {
    {".npy", FORMAT_NPY, NO_CONTAINER},        {".csv", FORMAT_CSV, NO_CONTAINER},
    {".tsv", FORMAT_TSV, NO_CONTAINER},        {".txt", FORMAT_TSV, NO_CONTAINER},
    {".npz", FORMAT_BY_NAME, CONTAINER_NPZ},   {".h5", FORMAT_BY_NAME, CONTAINER_HDF5},
    {".hdf5", FORMAT_BY_NAME, CONTAINER_HDF5},
};

static bool ends_with(const char *name, size_t length, const char *ending) {
    size_t size = strlen(ending);
    return length >= size && strncasecmp(name + length - size, ending, size) == 0;
}

/* By the first `length` bytes of the name. */
static void take_ending(destination *place, size_t length, bool of_container) {
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        if (!ends_with(place->path, length, endings[i].extension) ||
            of_container != (endings[i].container != NO_CONTAINER))
            continue;
        place->format = endings[i].format;
        place->container = endings[i].container;
    }
}

destination destination_of(const char *name, output_format format) {
    size_t length = strlen(name);
    destination place = {must_have(strdup(name)), format,
                         .is_gzip = ends_with(name, length, ".gz")};
    if (format != FORMAT_BY_NAME) return place;
    for (size_t end = 0; end <= length; end++) {
        if (name[end] == ':' || end == length) take_ending(&place, end, true);
        if (!place.container) continue;
        place.path[end] = '\0';
        place.array_name = end + 1 < length ? name + end + 1 : NULL;
        place.is_gzip = false;
        return place;
    }
    if (strcmp(name, "-") == 0) place.format = FORMAT_CSV;
    take_ending(&place, length - (place.is_gzip ? strlen(".gz") : 0), false);
    return place;
}
