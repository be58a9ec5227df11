/* One graph for each test, short ways to build a tree in it, and to say what it should give. */
#ifndef TESTS_SUPPORT_GRAPHS_H
#define TESTS_SUPPORT_GRAPHS_H

#include "fusecast/fusecast.h"
#include "support/testing.h"

/* Made before each GRAPH_TEST, which fails if it leaks. */
extern fc_context *test_context;
extern fc_graph *test_graph;
extern tally test_counts;

int open_test_graph(void **state);
int close_test_graph(void **state);
#define GRAPH_TEST(name) cmocka_unit_test_setup_teardown(name, open_test_graph, close_test_graph)

/* Replaces the test's graph by one with these rules. */
void use_graph_rules(unsigned rules);

/* Expands to an array of doubles and its count. */
#define DOUBLES(...) (const double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double)

/* Leaves that the test's graph keeps. `adopted` takes over the caller's reference. */
const fc_expr *adopted(fc_array *array);
const fc_expr *doubles_leaf(fc_shape shape, const double *values, size_t count);
const fc_expr *materialized(const fc_expr *tree);
#define VECTOR(...)                                                                                \
    doubles_leaf(FC_SHAPE(sizeof((double[]){__VA_ARGS__}) / sizeof(double)), DOUBLES(__VA_ARGS__))
#define NUMBER(value) fc_num(test_graph, value)
/* 0, 1, 2 and so on, as float64 in C order. */
const fc_expr *counting(fc_shape shape);
/* A vector of any dtype, whose elements live to the end of the enclosing block. */
#define VECTOR_OF(dtype, type, ...)                                                                \
    fc_wrap(test_graph, dtype, (type[]){__VA_ARGS__}, FC_SHAPE(COUNT_OF(((type[]){__VA_ARGS__}))))
/* A vector of two elements, without data. */
const fc_expr *of_dtype(fc_dtype dtype);

/* The tree has this dtype, and its elements in C order have the bits of these values, any NaN
 * standing for any other. */
#define ASSERT_GIVES(tree, dtype, ...) assert_elements(tree, dtype, DOUBLES(__VA_ARGS__), __LINE__)
void assert_elements(const fc_expr *tree, fc_dtype dtype, const double *values, size_t count,
                     int line);
/* The tree's dense values, in C order. */
void assert_doubles(const fc_expr *tree, const double *expected, size_t count);
/* The same shape, dtype and values, NaN being equal to NaN. */
void assert_equal_trees(const fc_expr *actual, const fc_expr *expected);
void assert_style_named(fc_style style, const char *name);
/* The tree is an error node whose message holds `words`. */
void assert_failed(const fc_expr *tree, fc_status status, const char *words);
/* Materializing fails in this way. */
void assert_tree_refused(const fc_expr *tree, fc_status status, const char *words);
void assert_succeeds(fc_status status, const fc_error *error);
void assert_conforms(const fc_expr *sample);

/* Materializes with each allocation failing in turn, and checks that nothing is left behind. */
void assert_survives_no_memory(const fc_expr *tree);

#endif
