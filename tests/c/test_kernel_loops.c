/* Every kernel gives an element the same bits however it is reached: alone or in a run, at any
 * length, in place, or with operands that are single values. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/kernels.h"
#include "support/testing.h"

enum { LONGEST = 131, MOST_OPERANDS = 3, GUARD = 0x5a };

typedef struct subject {
    const char *name;
    fc_kernel kernel;
    int arity;
    fc_dtype operands[MOST_OPERANDS], result;
    _Alignas(16) char data[MOST_OPERANDS][LONGEST * FC_LARGEST_ITEM];
} subject;

static long double random_part(void) {
    static const double edges[] = {0, -0.0, 1, -1, 3, 1e-40, 1e-310, 1e30, -1e300, INFINITY, NAN};
    if (random_between(0, 5) == 0) return edges[random_between(0, COUNT_OF(edges) - 1)];
    return (long double)random_between(-4000, 4000) / 997;
}

static void fill(char *items, fc_dtype dtype, bool natural) {
    size_t size = fc_item_size(dtype);
    for (size_t i = 0; i < LONGEST; i++) {
        if (dtype >= FC_FLOAT16) {
            long double re = random_part();
            put_number(items, (ptrdiff_t)i, dtype, (number){re, random_part()});
            continue;
        }
        uint64_t bits = random_between(0, 1) ? random_bits() : (uint64_t)random_between(-2, 9);
        if (natural) bits &= 63;
        memcpy(items + i * size, &bits, size);
    }
}

/* Operands are copied to blocks of their exact size, so that a sanitizer sees any overrun. */
static void check_run(const subject *s, const char *expected, size_t count, unsigned scalars,
                      int in_place) {
    char *in[MOST_OPERANDS] = {0};
    for (int i = 0; i < s->arity; i++) {
        size_t bytes = (scalars >> i & 1 ? 1 : count) * fc_item_size(s->operands[i]);
        in[i] = memcpy(malloc(bytes), s->data[i], bytes);
    }
    _Alignas(16) char apart[LONGEST * FC_LARGEST_ITEM + 1];
    size_t bytes = count * fc_item_size(s->result);
    apart[bytes] = GUARD;
    char *out = in_place < 0 ? apart : in[in_place];
    assert_true(s->kernel.run((ptrdiff_t)count, out, (const void *const *)in, scalars));
    if (memcmp(out, expected, bytes) != 0 || apart[bytes] != GUARD)
        fail_msg("%s from %s to %s: count %zu, single values %u, in place of %d", s->name,
                 fc_dtype_name(s->operands[s->arity - 1]), fc_dtype_name(s->result), count, scalars,
                 in_place);
    for (int i = 0; i < s->arity; i++) free(in[i]);
}

static void run_one_by_one(const subject *s, char *out, size_t count, unsigned scalars) {
    for (size_t at = 0; at < count; at++) {
        const void *in[MOST_OPERANDS];
        for (int i = 0; i < s->arity; i++)
            in[i] = s->data[i] + (scalars >> i & 1 ? 0 : at) * fc_item_size(s->operands[i]);
        assert_true(s->kernel.run(1, out + at * fc_item_size(s->result), in, 0));
    }
}

static void check_subject(subject *s, bool is_power) {
    static const size_t counts[] = {2, 3, 4, 7, 8, 9, 16, 17, 31, 32, 63, 64, 65, LONGEST};
    _Alignas(16) char expected[LONGEST * FC_LARGEST_ITEM];
    assert_true(s->kernel.cost >= 1);
    for (int i = 0; i < s->arity; i++) fill(s->data[i], s->operands[i], is_power && i == 1);
    /* Some single exponents take shortcuts, which test_kernel_values.c covers. */
    if (is_power) put_number(s->data[1], 0, s->operands[1], (number){3, 0});

    run_one_by_one(s, expected, LONGEST, 0);
    for (size_t i = 0; i < COUNT_OF(counts); i++) check_run(s, expected, counts[i], 0, -1);
    for (int i = 0; i < s->arity; i++)
        if (fc_item_size(s->operands[i]) == fc_item_size(s->result))
            check_run(s, expected, LONGEST, 0, i);
    for (unsigned scalars = 1; scalars < s->kernel.scalars; scalars++) {
        run_one_by_one(s, expected, 67, scalars);
        check_run(s, expected, 3, scalars, -1);
        check_run(s, expected, 67, scalars, -1);
    }
}

TEST(functions_do_not_depend_on_position) {
    for (fc_op op = FC_ADD; fc_op_name(op); op++) {
        for (fc_dtype dtype = FC_BOOL; dtype <= FC_COMPLEX128; dtype++) {
            subject s = {.name = fc_op_name(op),
                         .kernel = fc_kernels()->function(op, dtype),
                         .arity = fc_op_arity(op),
                         .result = kernel_result_dtype(op, dtype)};
            for (int i = 0; i < s.arity; i++) s.operands[i] = kernel_operand_dtype(op, dtype, i);
            if (s.kernel.run) check_subject(&s, op == FC_POWER);
        }
    }
}

TEST(casts_do_not_depend_on_position) {
    for (fc_dtype from = FC_BOOL; from <= FC_COMPLEX128; from++) {
        for (fc_dtype to = FC_BOOL; to <= FC_COMPLEX128; to++) {
            subject s = {.name = "cast",
                         .kernel = fc_kernels()->cast(from, to),
                         .arity = 1,
                         .operands = {from},
                         .result = to};
            assert_non_null(s.kernel.run);
            check_subject(&s, false);
        }
    }
}

/* float16 needs none, and `round` is spelt with `rint`. */
TEST(every_dtype_of_a_domain_has_a_kernel) {
    enum {
        TRUTH = 1 << FC_BOOL,
        INTEGER = (2 << FC_UINT64) - (1 << FC_INT8),
        FLOAT = 1 << FC_FLOAT32 | 1 << FC_FLOAT64,
        DOUBLE = 1 << FC_FLOAT64 | 1 << FC_COMPLEX128,
        INEXACT = FLOAT | DOUBLE | 1 << FC_COMPLEX64,
        BITS = TRUTH | INTEGER,
        REAL = INTEGER | FLOAT,
        ORDERED = TRUTH | REAL,
        NUMBER = INTEGER | INEXACT,
        ANY = TRUTH | NUMBER
    };
    static const unsigned domains[] = {
#define FC_FUNCTION(number, CONSTANT, name, arity, DOMAIN, ...) [number] = (DOMAIN),
#include "fusecast/functions.def"
#undef FC_FUNCTION
    };
    for (fc_op op = FC_ADD; fc_op_name(op); op++) {
        unsigned found = 0;
        for (fc_dtype dtype = FC_BOOL; dtype <= FC_COMPLEX128; dtype++)
            if (dtype != FC_FLOAT16 && fc_kernels()->function(op, dtype).run) found |= 1U << dtype;
        assert_int_equal(found, op == FC_ROUND ? 0 : domains[op]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_do_not_depend_on_position),
        cmocka_unit_test(casts_do_not_depend_on_position),
        cmocka_unit_test(every_dtype_of_a_domain_has_a_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
