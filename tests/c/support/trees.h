/* Short ways to build a tree and to say what it should give. */
#ifndef TESTS_SUPPORT_TREES_H
#define TESTS_SUPPORT_TREES_H

#include "fusecast/tree.h"
#include "support/testing.h"

/* A new graph for each TREE_TEST. */
extern fc_graph *g;
int open_graph(void **state);
int close_graph(void **state);
#define TREE_TEST(name) cmocka_unit_test_setup_teardown(name, open_graph, close_graph)
/* Replaces `g` by a graph with these rules. */
void use_rules(unsigned rules);

/* A vector that lives to the end of the enclosing block. */
#define VECTOR(dtype, type, ...)                                                                   \
    fc_wrap(g, dtype, (type[]){__VA_ARGS__}, FC_SHAPE(COUNT_OF(((type[]){__VA_ARGS__}))))
#define DOUBLES(...) VECTOR(FC_FLOAT64, double, __VA_ARGS__)

/* 0, 1, 2 and so on, as float64 in C order. */
const fc_expr *counting(fc_shape shape);
/* A vector of two elements, without data. */
const fc_expr *of_dtype(fc_dtype dtype);
/* The materialized tree, as a leaf. */
const fc_expr *computed(const fc_expr *tree);

/* The tree has this dtype, and its elements in C order have the bits of these values, any NaN
 * standing for any other. */
#define ASSERT_GIVES(tree, dtype, ...)                                                             \
    assert_elements(tree, dtype, (const double[]){__VA_ARGS__},                                    \
                    COUNT_OF(((double[]){__VA_ARGS__})), __LINE__)
void assert_elements(const fc_expr *tree, fc_dtype dtype, const double *values, size_t count,
                     int line);
void assert_same_trees(const fc_expr *actual, const fc_expr *expected);
/* The tree is an error node whose message holds `words`. */
void assert_failed(const fc_expr *tree, fc_status status, const char *words);

#endif
