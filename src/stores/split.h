/* The splitter. It reads and writes no element.
 *
 * It first turns assignments into *tasks*, each of which can be computed a piece at a time because
 * it is element-wise up to its root. `z = (x - mean(x, axis=0)) / std(x, axis=0)` has three:
 *
 *   level   task
 *   4       m = mean(x, axis=0)
 *   4       s = std(x, axis=0)
 *   last    z = (x - m) / s
 *
 * A task reads only what lower levels have written. passes.h then gathers tasks that can share
 * their reading, and cuts them into pieces. */
#ifndef FC_STORES_SPLIT_H
#define FC_STORES_SPLIT_H

#include "expr/walk.h"
#include "stores/window.h"

typedef enum fc_task_kind {
    FC_TASK_ASSIGN,
    FC_TASK_REDUCE,    /* merges a state along `axes` */
    FC_TASK_SCAN,      /* carries its last result along `axes` */
    FC_TASK_QUANTILES, /* of whole lines, whose axes are the last and are uncut */
    FC_TASK_SELECT,    /* appends to the destination */
    FC_TASK_UPDATE,    /* adds each piece into a destination in memory, as a histogram does */
    FC_TASK_GATHER,    /* goes through a table, and fills a destination in memory as it finds */
    FC_TASK_WHOLE      /* has only operands in memory, and is left to the engine */
} fc_task_kind;

enum {
    FC_LAST_LEVEL = INT32_MAX,
    /* The results of one gather, which searches each piece of its table for all of them. */
    FC_MOST_GATHERED = 1 << 20
};

typedef struct fc_task {
    fc_task_kind kind;
    int level;
    const fc_expr *destination; /* a reduction's has length 1 on the reduced axes */
    const fc_expr *tree;
    fc_shape shape; /* that is cut into pieces */
    uint32_t axes;
    uint32_t uncut; /* axes that each piece spans, so that reductions along them stay in the tree */
    bool in_order;  /* pieces follow each other in C order */
    bool makes_root; /* an assignment computes the root, though that is not element-wise */
    struct fc_task *next;
} fc_task;

/* The operands of a task's tree that are cut into pieces, or else the tree itself. */
const fc_expr *const *fc_task_streams(const fc_task *task, size_t *count);

/* How a run shares out its memory. */
typedef struct fc_budget {
    size_t pieces, holds, chunks; /* for two pieces in flight, held values, and kept chunks */
    size_t cap;                   /* the context's memory cap */
    bool is_firm;                 /* not to be passed even for one chunk */
} fc_budget;

/* The tasks by level, in `graph`. With a NULL budget nothing is held in memory, and leaves are left
 * as they are. */
fc_status fc_split_assignments(fc_graph *graph, const fc_assignment *assignments, size_t count,
                               const fc_budget *budget, fc_task **tasks, fc_error *error);

/* ---- Between split.c and holds.c ---- */

/* What is known of a node of the trees that are being split. */
typedef struct fc_split_mark {
    int level;
    const fc_expr *flat; /* the node over leaves that stand for all that is not element-wise */
    const fc_expr *held; /* a leaf with its values */
    const fc_expr *in_c_order, *in_memory; /* the same, for the nodes that need them so */
} fc_split_mark;

/* The levels of a node and of its operands are this far apart, which leaves room for copies. */
enum { FC_LEVELS_PER_NODE = 4 };

typedef struct fc_splitter {
    fc_graph *graph;
    const fc_budget *budget;
    size_t room;          /* that is left for held values */
    size_t whole_bytes;   /* of those that had to be in memory, whatever their size */
    fc_split_mark *marks; /* by id, for the nodes below `mark_count` */
    uint32_t mark_count;
    fc_task *tasks, **end;
    fc_status status; /* the first failure */
    fc_error *error;
} fc_splitter;

/* Notes the failure of an error node, and returns the node. */
const fc_expr *fc_split_checked(fc_splitter *s, const fc_expr *x);

/* Its tree is made flat later. */
fc_task *fc_add_task(fc_splitter *s, fc_task task);

/* Whether a view of a node is a view of its operands, in any piece. */
bool fc_is_element_wise(const fc_expr *node);

bool fc_fits_in_room(const fc_splitter *s, const fc_expr *node);
/* A leaf for a value that is yet to be computed. */
const fc_expr *fc_new_hold(fc_splitter *s, fc_dtype dtype, fc_shape shape);
/* A leaf with the values of `node`, after the tasks that these add. */
const fc_expr *fc_held_leaf(fc_splitter *s, const fc_expr *node);
const fc_expr *fc_leaf_in_memory(fc_splitter *s, const fc_expr *node);
/* Adds the tasks that compute a node that is not element-wise into a leaf of its shape, unless it
 * needs a hold of its own. */
bool fc_compute_into(fc_splitter *s, const fc_expr *node, const fc_expr *destination, int level);
/* The leaf itself if it is no store's or has a window, or else one that has. */
const fc_expr *fc_with_window(fc_splitter *s, const fc_expr *leaf, int level);

#endif
