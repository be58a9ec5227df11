#ifndef FC_CORE_EDGE_H
#define FC_CORE_EDGE_H

/* What an index outside 0 to length - 1 means. For a table a b c, indices -2 to 4 give: */
typedef enum fc_edge {
    FC_EDGE_RAISE,     /* b c | a b c | an error */
    FC_EDGE_WRAP,      /* b c | a b c | a b */
    FC_EDGE_CLIP,      /* a a | a b c | c c */
    FC_EDGE_REFLECT,   /* c b | a b c | b a */
    FC_EDGE_SYMMETRIC, /* b a | a b c | c b */
    FC_EDGE_ZERO /* 0 0 | a b c | 0 0, for memory at positions that each move along an axis of their
                    own */
} fc_edge;

#endif
