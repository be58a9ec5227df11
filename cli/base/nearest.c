#include "base/nearest.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

enum { LONGEST = 128 };

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

static size_t edits(const char *a, const char *b) {
    size_t length = strnlen(a, LONGEST);
    size_t row[LONGEST + 1];
    for (size_t i = 0; i <= length; i++) row[i] = i;
    for (size_t done = 0; b[done] && done < LONGEST; done++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t changed =
                diagonal + (tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[done]));
            diagonal = row[i];
            row[i] = least(changed, least(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

const char *nearest_name(const char *name, char *const *names, size_t count) {
    const char *nearest = NULL;
    size_t fewest = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        const char *slash = strrchr(names[i], '/');
        size_t distance = least(edits(name, names[i]), slash ? edits(name, slash + 1) : SIZE_MAX);
        if (distance >= fewest || *names[i] == '\0') continue;
        nearest = names[i];
        fewest = distance;
    }
    return nearest;
}
