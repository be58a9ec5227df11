/* Lines such as "1,5" or "1 234", which may be one number or two. */
#ifndef CLI_TABLE_ONE_COLUMN_H
#define CLI_TABLE_ONE_COLUMN_H

#include "table/draft.h"

/* UNANSWERED if both readings fit. */
answer is_one_column(const draft *table);

/* The error for that, with the options that choose. */
fc_status ask_about_columns(const draft *table, fc_error *error);

#endif
