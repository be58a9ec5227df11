/* What the tests of styles share: one graph for each test, and comparisons of values. */
#ifndef TESTS_SUPPORT_STYLED_H
#define TESTS_SUPPORT_STYLED_H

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

/* The tree's dense values, in C order. */
void assert_doubles(const fc_expr *tree, const double *expected, size_t count);
/* The same shape, dtype and values, NaN being equal to NaN. */
void assert_equal_trees(const fc_expr *actual, const fc_expr *expected);
void assert_style_named(fc_style style, const char *name);
/* Materializing fails in this way. */
void assert_tree_refused(const fc_expr *tree, fc_status status, const char *words);
void assert_succeeds(fc_status status, const fc_error *error);
void assert_conforms(const fc_expr *sample);

/* Materializes with each allocation failing in turn, and checks that nothing is left behind. */
void assert_survives_no_memory(const fc_expr *tree);

#endif
