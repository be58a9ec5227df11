/* The default allocator, the instruction set, the floating-point mode and the thread count. */
#define _GNU_SOURCE
#include <fenv.h>
#include <limits.h>
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "platform/hosted/cpu.h"
#include "platform/hosted/system.h"
#include "platform/hosted/threads.h"
#include "platform/linux/quotas.h"
#include "platform/platform.h"

#define MIB ((size_t)1 << 20)

static char *allocate(size_t bytes, size_t alignment) {
    char *memory = fc_platform_allocate(NULL, bytes, alignment);
    assert_non_null(memory);
    assert_int_equal((uintptr_t)memory % alignment, 0);
    return memory;
}

static void blocks_are_aligned_and_writable(void **state) {
    (void)state;
    const size_t sizes[] = {1, 63, 4096, 4 * MIB - 1, 4 * MIB, 5 * MIB, 31 * MIB, 40 * MIB + 1};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        for (size_t alignment = 1; alignment <= 64; alignment *= 4) {
            char *memory = allocate(sizes[i], alignment);
            memory[0] = memory[sizes[i] - 1] = 1;
            fc_platform_release(NULL, memory, sizes[i]);
        }
    fc_platform_release(NULL, allocate(0, 64), 0);
}

static void large_blocks_start_on_a_huge_page(void **state) {
    (void)state;
    const size_t sizes[] = {4 * MIB, 8000064, 72000064};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        char *memory = allocate(sizes[i], 64);
        assert_int_equal((uintptr_t)memory % (2 * MIB), 0);
        fc_platform_release(NULL, memory, sizes[i]);
    }
}

static void sizes_that_padding_would_wrap_are_refused(void **state) {
    (void)state;
    assert_null(fc_platform_allocate(NULL, SIZE_MAX, 64));
    assert_null(fc_platform_allocate(NULL, SIZE_MAX - 3 * MIB, 64));
}

static void the_variable_chooses_the_instruction_set(void **state) {
    (void)state;
    const char *names[] = {"baseline", "avx2", "avx512"};
    const char *asked = getenv("FUSECAST_ISA");
    assert_in_range(fc_platform_isa(), FC_ISA_BASELINE, FC_ISA_AVX512);
    if (asked) assert_string_equal(names[fc_platform_isa()], asked);
}

static void an_instruction_set_needs_every_extension_that_it_is_compiled_for(void **state) {
    (void)state;
    fc_cpu_features has = {true, true, true, true, true, true, true, true};
    assert_int_equal(fc_isa_for(has), FC_ISA_AVX512);
    const struct {
        bool *lacking;
        fc_isa isa;
    } cases[] = {{&has.avx2, FC_ISA_BASELINE}, {&has.fma, FC_ISA_BASELINE},
                 {&has.f16c, FC_ISA_BASELINE}, {&has.bmi2, FC_ISA_BASELINE},
                 {&has.avx512f, FC_ISA_AVX2},  {&has.avx512dq, FC_ISA_AVX2},
                 {&has.avx512bw, FC_ISA_AVX2}, {&has.avx512vl, FC_ISA_AVX2}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        *cases[i].lacking = false;
        assert_int_equal(fc_isa_for(has), cases[i].isa);
        *cases[i].lacking = true;
    }
}

static float one_third(void) {
    volatile float one = 1, three = 3, quotient = one / three;
    return quotient;
}

static void the_float_mode_carries_the_rounding(void **state) {
    (void)state;
    uint64_t usual = fc_platform_float_mode();
    float nearest = one_third();
    assert_int_equal(fc_platform_float_mode(), usual);

    fesetround(FE_DOWNWARD);
    uint64_t downward = fc_platform_float_mode();
    fc_platform_set_float_mode(usual);
    assert_int_equal(fegetround(), FE_TONEAREST);
    assert_true(one_third() == nearest);

    fc_platform_set_float_mode(downward);
    int rounding = fegetround();
    float lower = one_third();
    fc_platform_set_float_mode(usual);
    assert_int_equal(rounding, FE_DOWNWARD);
    assert_true(lower < nearest);
}

static int threads_with(const char *ours, const char *openmp) {
    setenv("FUSECAST_NUM_THREADS", ours, 1);
    setenv("OMP_NUM_THREADS", openmp, 1);
    return fc_count_threads();
}

static void variables_set_the_thread_count(void **state) {
    (void)state;
    assert_int_equal(threads_with("7", "5"), 7);
    assert_int_equal(threads_with(" 7 ", "5"), 7);
    assert_int_equal(threads_with("", "5,2"), 5);
    assert_int_equal(threads_with("0", "5"), 5);
    assert_int_equal(threads_with("-3", "5"), 5);
    assert_int_equal(threads_with("many", "5"), 5);
    assert_int_equal(threads_with("99999999999999999999", ""), FC_MAX_THREADS);
}

static void the_affinity_mask_sets_the_thread_count(void **state) {
    (void)state;
    cpu_set_t usual, one;
    assert_int_equal(sched_getaffinity(0, sizeof usual, &usual), 0);
    assert_in_range(threads_with("", ""), 1, (unsigned)CPU_COUNT(&usual));
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_int_equal(threads_with("", ""), 1);
    assert_int_equal(sched_setaffinity(0, sizeof usual, &usual), 0);
}

static void control_groups_limit_the_thread_count(void **state) {
    (void)state;
    assert_int_equal(fc_cpu_quota(TEST_DATA "/cgroups/v2-parent"), 3);
    assert_int_equal(fc_cpu_quota(TEST_DATA "/cgroups/v1-container"), 1);
    assert_int_equal(fc_cpu_quota(TEST_DATA "/cgroups/v1-unlimited"), LLONG_MAX);
    assert_int_equal(fc_cpu_quota(TEST_DATA "/cgroups/absent"), LLONG_MAX);
}

static void a_block_larger_than_the_machine_is_refused(void **state) {
    (void)state;
    assert_int_equal(fc_memory_quota(TEST_DATA "/cgroups/v2-parent"), 256 * MIB);
    assert_int_equal(fc_memory_quota(TEST_DATA "/cgroups/absent"), LLONG_MAX);
    assert_null(fc_platform_allocate(NULL, fc_system_memory() + 1, 64));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_are_aligned_and_writable),
        cmocka_unit_test(large_blocks_start_on_a_huge_page),
        cmocka_unit_test(sizes_that_padding_would_wrap_are_refused),
        cmocka_unit_test(the_variable_chooses_the_instruction_set),
        cmocka_unit_test(an_instruction_set_needs_every_extension_that_it_is_compiled_for),
        cmocka_unit_test(the_float_mode_carries_the_rounding),
        cmocka_unit_test(variables_set_the_thread_count),
        cmocka_unit_test(the_affinity_mask_sets_the_thread_count),
        cmocka_unit_test(control_groups_limit_the_thread_count),
        cmocka_unit_test(a_block_larger_than_the_machine_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
