/* Numbers written plainly, as in "-12", "1.5e3", "nan", "True" or "(1+2j)", and lists of them. */
#ifndef CLI_BASE_NUMBER_H
#define CLI_BASE_NUMBER_H

#include "base/buffer.h"
#include "fusecast/array.h"

typedef struct number {
    fc_dtype dtype; /* bool, int64, uint64, float64 or complex128: the first that holds it */
    bool rounded;   /* an integer that lost digits in becoming a float */
    union {
        bool truth;
        int64_t integer;
        uint64_t natural;
        double part[2];
    } value;
} number;

bool is_number(const char *text);

/* False for text that is no number, or a number beyond the range of float64. */
bool number_parse(const char *text, number *result);

/* A quick way for the commonest numbers, such as -12 or 3.25 with `mark` for the point. False for
 * any other. With a `mark` of 0 it takes only integers. */
bool number_parse_plain(const char *text, char mark, number *result);

double number_real(number item);

typedef struct number_summary {
    double largest; /* magnitude among the integers */
    bool has_gaps;  /* NaN */
    bool rounded;   /* an integer lost digits in becoming a float */
} number_summary;

/* Its dtype widens to hold whatever is added. Starts zeroed, and ends with free(elements.data). */
typedef struct number_list {
    byte_buffer elements;
    size_t count;
    fc_dtype dtype;
    bool has_negative;
    number_summary summary;
} number_list;

void number_list_add(number_list *list, const number *item);
number number_list_at(const number_list *list, size_t index);
/* The array takes the list's memory over. */
fc_array *number_list_array(number_list *list, fc_shape shape, fc_error *error);

#endif
