/* Which style wins. */
#include <stdio.h>
#include <string.h>

#include "support/graphs.h"

static fc_style sparse_like(fc_style self, int rank);

#define STYLE(text, ...)                                                                           \
    { .size = sizeof(fc_style_type), .name = (text), __VA_ARGS__ }
static const fc_style_type a = STYLE("A"), b = STYLE("B"), c = STYLE("C");
static const fc_style_type p = STYLE("P"), q = STYLE("Q");
static const fc_style_type t = STYLE("T", .kind = FC_FREE_STYLE);
static const fc_style_type vec = STYLE("vec", .kind = FC_RANKED_STYLE, .at_rank = sparse_like);
static const fc_style_type mat = STYLE("mat", .kind = FC_RANKED_STYLE, .at_rank = sparse_like);

static fc_style sparse_like(fc_style self, int rank) {
    (void)self;
    return (fc_style){.type = rank == 2 ? &mat : NULL, .rank = rank};
}

static fc_style of(const fc_style_type *type) {
    return (fc_style){.type = type, .rank = type == &vec ? 1 : type == &mat ? 2 : 0};
}

static fc_status most_rules(fc_graph *graph, fc_style left, fc_style right, fc_style *winner,
                            fc_error *error) {
    (void)graph, (void)error;
    static const fc_style_type *const rules[][3] = {
        {&a, &b, &a}, {&b, &c, &p}, {&p, &q, &p}, {&vec, &mat, &mat}, {&t, NULL, &t}};
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        if (left.type != rules[i][0] || right.type != rules[i][1]) continue;
        if (!right.type && right.rank > 0) continue;
        *winner = of(rules[i][2]);
        return FC_OK;
    }
    return FC_DECLINED;
}

static fc_status q_beats_p(fc_graph *graph, fc_style left, fc_style right, fc_style *winner,
                           fc_error *error) {
    (void)graph, (void)error;
    *winner = left;
    return left.type == &q && right.type == &p ? FC_OK : FC_DECLINED;
}

static void add_rules(void) {
    assert_int_equal(fc_context_add_rule(test_context, "most", most_rules, NULL), FC_OK);
    assert_int_equal(fc_context_add_rule(test_context, "Q over P", q_beats_p, NULL), FC_OK);
}

static fc_style combined(fc_style left, fc_style right) {
    fc_error error;
    fc_style winner;
    assert_succeeds(fc_style_combine(test_graph, left, right, &winner, &error), &error);
    return winner;
}

static void assert_no_winner(fc_style left, fc_style right, const char *words) {
    fc_error error;
    fc_style winner;
    assert_int_equal(fc_style_combine(test_graph, left, right, &winner, &error), FC_ERROR_STYLE);
    assert_error(&error, FC_ERROR_STYLE, words);
}

static fc_style style_called(const char *name) {
    if (strncmp(name, "dense", 5) == 0) return (fc_style){.rank = name[5] - '0'};
    const fc_style_type *types[] = {&a, &b, &c, &p, &q, &t, &vec, &mat};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (strcmp(name, types[i]->name) == 0) return of(types[i]);
    assert_string_equal(name, "conflict");
    fc_style conflict = combined(of(&a), of(&c));
    assert_style_named(conflict, "conflict");
    return conflict;
}

TEST(every_pair_resolves_as_in_julia) {
    add_rules();
    FILE *file = fopen(TEST_DATA "/style-pairs.csv", "r");
    assert_non_null(file);
    char left[16], right[16], result[16];
    int rows = -1;
    while (fscanf(file, " %15[^,],%15[^,],%15s", left, right, result) == 3) {
        if (rows++ < 0) continue;
        if (strcmp(result, "unknown") == 0 || strcmp(result, "error") == 0) {
            assert_no_winner(style_called(left), style_called(right),
                             result[0] == 'u' ? "unknown" : "disagree");
            continue;
        }
        fc_style winner = combined(style_called(left), style_called(right));
        assert_ptr_equal(winner.type, style_called(result).type);
        assert_int_equal(winner.rank, style_called(result).rank);
    }
    fclose(file);
    assert_int_equal(rows, 169);
}

TEST(plain_operands_are_dense_of_their_rank) {
    assert_style_named(fc_expr_style(VECTOR(1, 2)), "dense(1)");
    assert_style_named(fc_expr_style(NUMBER(1)), "dense(0)");
    assert_style_named(fc_expr_style(fc_reshape(VECTOR(1, 2), FC_SHAPE(1, 2))), "dense(2)");
}

TEST(errors_name_both_sides) {
    add_rules();
    assert_no_winner(of(&p), of(&q), "rule 'most' gives (P, Q) -> P");
    assert_no_winner(of(&p), of(&q), "rule 'Q over P' gives (Q, P) -> Q");
    assert_no_winner(of(&t), (fc_style){.rank = 1}, "T and dense(1)");
}

static fc_status left_wins(fc_graph *graph, fc_style left, fc_style right, fc_style *winner,
                           fc_error *error) {
    (void)graph, (void)error;
    *winner = left;
    return left.type == right.type ? FC_OK : FC_DECLINED;
}

TEST(different_data_needs_a_rule) {
    static const fc_style_type device = STYLE("device", .rule = left_wins);
    const int first = 0, second = 1;
    assert_ptr_equal(combined((fc_style){&a, 0, &first}, (fc_style){&a, 0, &first}).data, &first);
    assert_no_winner((fc_style){&a, 0, &first}, (fc_style){&a, 0, &second}, "different data");
    assert_ptr_equal(combined((fc_style){&device, 0, &second}, (fc_style){&device, 0, &first}).data,
                     &second);
}

TEST(a_style_may_refuse_conflict) {
    static const fc_style_type units = STYLE("units", .refuses_conflict = true);
    assert_no_winner(of(&a), of(&units), "would lose what units means");
    assert_no_winner(of(&units), style_called("conflict"), "units and conflict");
    assert_style_named(combined(of(&units), (fc_style){.rank = 2}), "units");
}

TEST(a_ranked_style_without_at_rank_keeps_its_type) {
    static const fc_style_type ranked = STYLE("ranked", .kind = FC_RANKED_STYLE);
    fc_style winner = combined((fc_style){&ranked, .rank = 1}, (fc_style){.rank = 3});
    assert_true(winner.type == &ranked && winner.rank == 3);
    assert_int_equal(combined((fc_style){&ranked, .rank = 1}, winner).rank, 3);
}

TEST(operands_fold_from_the_right) {
    add_rules();
    const fc_expr *x = VECTOR(1, 2);
    const fc_expr *in_a = fc_restyle(x, of(&a));
    const fc_expr *in_b = fc_restyle(x, of(&b));
    const fc_expr *in_c = fc_restyle(x, of(&c));
    assert_style_named(fc_expr_style(fc_where(fc_restyle(x, of(&p)), in_b, in_c)), "P");
    assert_style_named(fc_expr_style(fc_where(in_b, in_c, fc_restyle(x, of(&p)))), "conflict");
    const fc_expr *result = materialized(fc_add(fc_add(in_a, in_c), in_a));
    assert_style_named(fc_expr_style(result), "dense(1)");
    assert_doubles(result, DOUBLES(3, 6));
}

TEST(a_table_without_its_size_is_refused) {
    static const fc_style_type careless = {.name = "careless"};
    assert_tree_refused(fc_add(fc_restyle(VECTOR(1), of(&careless)), NUMBER(1)), FC_ERROR_VALUE,
                        "sizeof(fc_style_type)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(every_pair_resolves_as_in_julia),
        GRAPH_TEST(plain_operands_are_dense_of_their_rank),
        GRAPH_TEST(errors_name_both_sides),
        GRAPH_TEST(different_data_needs_a_rule),
        GRAPH_TEST(a_style_may_refuse_conflict),
        GRAPH_TEST(a_ranked_style_without_at_rank_keeps_its_type),
        GRAPH_TEST(operands_fold_from_the_right),
        GRAPH_TEST(a_table_without_its_size_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
