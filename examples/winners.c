/* The styles of a vector, a number and a matrix, and who wins against whom. */
#include <fusecast/fusecast.h>
#include <stdio.h>

static const fc_style_type mine = {.size = sizeof(fc_style_type), .name = "mine"};

typedef struct player {
    const char *name;
    const fc_expr *operand;
} player;

static void print_style(fc_style style, bool last) {
    char text[32];
    printf("%-*s", last ? 0 : 15, fc_style_text(style, text, sizeof text));
}

static bool print_table(fc_graph *g, const player *players, size_t count, fc_error *error) {
    printf("%-9s%-15s", "operand", "style");
    for (size_t column = 0; column < count; column++)
        printf("with %-*s", column + 1 < count ? 10 : 0, players[column].name);
    for (size_t row = 0; row < count; row++) {
        if (fc_expr_status(players[row].operand, error)) return false;
        fc_style left = fc_expr_style(players[row].operand);
        printf("\n%-9s", players[row].name);
        print_style(left, false);
        for (size_t column = 0; column < count; column++) {
            fc_style winner;
            if (fc_style_combine(g, left, fc_expr_style(players[column].operand), &winner, error))
                return false;
            print_style(winner, column + 1 == count);
        }
    }
    printf("\n");
    return true;
}

int main(void) {
    double values[6] = {1, 2, 3, 4, 5, 6};
    fc_sparse one_entry = {
        sizeof one_entry, FC_SPARSE_VECTOR,          FC_FLOAT64,      FC_INT32, FC_SHAPE(3),
        .count = 1,       .indices = (int32_t[]){2}, .values = values};
    fc_error error;
    fc_array *sparse = fc_sparse_wrap(NULL, &one_entry, &error);

    fc_graph *g = fc_graph_new(NULL);
    const fc_expr *vector = fc_wrap(g, FC_FLOAT64, values, FC_SHAPE(3));
    const player players[] = {{"vector", vector},
                              {"number", fc_num(g, 1)},
                              {"matrix", fc_wrap(g, FC_FLOAT64, values, FC_SHAPE(2, 3))},
                              {"sparse", fc_operand(g, sparse)},
                              {"custom", fc_restyle(vector, (fc_style){.type = &mine})}};
    bool ok = sparse && print_table(g, players, sizeof players / sizeof *players, &error);
    if (!ok) fprintf(stderr, "%s\n", error.message);
    fc_graph_free(g);
    fc_array_release(sparse);
    return !ok;
}
