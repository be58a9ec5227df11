/* The documented values of shapes, trees and styles, checked on the processor itself. */
#ifndef CHECKS_H
#define CHECKS_H

#include <fusecast/fusecast.h>

#define CHECK(condition) check(condition, #condition)
#define FLOATS(...) (const float[]){__VA_ARGS__}, sizeof((float[]){__VA_ARGS__}) / sizeof(float)

void check(bool passed, const char *condition);

/* A vector over a copy of the values: `vector(g, FLOATS(1, 2, 3))`. */
const fc_expr *vector(fc_graph *g, const float *values, size_t count);

/* Whether the tree materializes to this shape and, as float32, these values. */
bool gives(const fc_expr *tree, const char *shape, const float *values, size_t count);

/* Whether materializing fails with this status and a message that contains `words`. */
bool fails(const fc_expr *tree, fc_status status, const char *words);

/* What the allocator has been asked for, and how many blocks it has out. */
typedef struct usage {
    size_t calls, bytes, live;
} usage;
extern usage allocated;

void check_shapes(fc_graph *g);
void check_trees(fc_graph *g);
void check_styles(fc_graph *g);
void check_limits(fc_graph *g);

#endif
