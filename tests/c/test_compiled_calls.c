/* Compiled code keeps the registers that its caller relies on. It is called from assembly here,
 * since any C function in between might save them itself. */
#include "support/compiled.h"

#if FC_HAVE_COMPILER && defined(__linux__)
#include "broadcast/prepared.h"
#include "compile/code.h"

/* Puts a mark into each register that a function must keep, and returns nonzero if one is lost. */
uint64_t lost_marks(fc_loop_frame *frame, fc_loop_code *code);

#ifdef __x86_64__
#define EACH_KEPT(line) ".irp r, rbx, rbp, r12, r13, r14, r15\n" line "\n.endr\n"
__asm__(".text\nlost_marks:\n" EACH_KEPT("push %\\r; mov $0x5a5a5a, %\\r") "push %rax; call *%rsi; "
                                                                           "pop %rax; xor %eax, "
                                                                           "%eax\n" EACH_KEPT(
                                                                               "xor $0x5a5a5a, "
                                                                               "%\\r; or %\\r, "
                                                                               "%rax") "pop %r15; "
                                                                                       "pop %r14; "
                                                                                       "pop %r13; "
                                                                                       "pop %r12; "
                                                                                       "pop %rbp; "
                                                                                       "pop %rbx; "
                                                                                       "ret\n");
#else
#define EACH_GENERAL(line)                                                                         \
    ".irp n, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29\n" line "\n.endr\n"
#define EACH_VECTOR(line) ".irp n, 8, 9, 10, 11, 12, 13, 14, 15\n" line "\n.endr\n"
__asm__(
    ".text\nlost_marks:\nsub sp, sp, #256; str x30, [sp]; mov x2, #0x5a\n" EACH_GENERAL(
        "str x\\n, [sp, #8 * \\n]; mov x\\n, x2")
        EACH_VECTOR(
            "str d\\n, [sp, #8 * \\n]; fmov d\\n, x2") "blr x1; mov x0, #0; mov x2, "
                                                       "#0x5a\n" EACH_GENERAL("eor x1, x\\n, x2; "
                                                                              "orr x0, x0, x1; ldr "
                                                                              "x\\n, [sp, #8 * "
                                                                              "\\n]")
                                                           EACH_VECTOR(
                                                               "fmov x1, d\\n; eor x1, x1, x2; orr "
                                                               "x0, x0, x1; ldr d\\n, [sp, #8 * "
                                                               "\\n]") "ldr x30, [sp]; add sp, sp, "
                                                                       "#256; ret\n");
#endif

TEST(a_loop_that_needs_every_register_keeps_its_callers) {
    need_compiled_loops();
    enum { LENGTH = 77, INPUTS = 20, TERMS = 36 };
    const fc_expr *terms[TERMS], *total = filled(FC_FLOAT64, 1, FC_SHAPE(LENGTH));
    for (int i = 0; i < TERMS; i++) {
        const fc_expr *x = i < INPUTS ? filled(FC_FLOAT64, 1, FC_SHAPE(LENGTH)) : terms[i - INPUTS];
        total = terms[i] = fc_add(total, x);
    }
    for (int i = 0; i < TERMS; i++) total = fc_subtract(total, terms[i]);
    const fc_expr *out = filled(FC_FLOAT64, 0, FC_SHAPE(LENGTH));
    fc_plan *plan = fc_prepare(&(fc_assignment){out, total, FC_CASTING_NO}, 1, NULL, 0, NULL);
    const fc_step *step = plan->engine.passes->nest->steps;
    assert_true(step->kind == FC_STEP_LOOP && !step->next && step->place_count > INPUTS);

    fc_loop_frame frame = {.rows = 1, .columns = LENGTH};
    for (int i = 0; i < step->place_count; i++) frame.at[i] = (char *)step->places[i]->offset;
    assert_int_equal(lost_marks(&frame, step->as.loop->code->code), 0);
    fc_plan_free(plan);
    assert_same_bits(out, total);
}
#else
TEST(a_loop_that_needs_every_register_keeps_its_callers) { skip(); }
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(a_loop_that_needs_every_register_keeps_its_callers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
