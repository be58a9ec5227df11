/* The true values of functions, as nearly as long double gives them. */
#ifndef TESTS_SUPPORT_REFERENCES_H
#define TESTS_SUPPORT_REFERENCES_H

#include "support/kernels.h"

bool has_real_reference(fc_op op);
long double real_reference(fc_op op, long double x, long double y);

/* The number in whose last place the error is counted: the true value, but for a sum that cancels.
 */
long double error_scale(fc_op op, long double x, long double y, long double truth);

bool has_complex_reference(fc_op op);
/* NaN where no bound is promised. */
number complex_reference(fc_op op, number x, number y);

#endif
