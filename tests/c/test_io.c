/* The parts of io.h that the command's tests, which compare with NumPy, do not reach. */
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "fusecast/io.h"
#include "fusecast/style.h"
#include "support/testing.h"

#define DICTIONARY(descr, order, shape)                                                            \
    "{'descr': " descr ", 'fortran_order': " order ", 'shape': " shape ", }\n"

static FILE *file_of(const void *bytes, size_t size) {
    FILE *file = tmpfile();
    assert_non_null(file);
    fwrite(bytes, 1, size, file);
    rewind(file);
    return file;
}

static FILE *npy_of(int version, const char *dictionary, const void *elements, size_t size) {
    FILE *file = tmpfile();
    assert_non_null(file);
    fprintf(file, "\x93NUMPY%c%c%c%c", version, 0, (int)strlen(dictionary), 0);
    if (version > 1) fwrite("\0", 1, 2, file);
    fputs(dictionary, file);
    fwrite(elements, 1, size, file);
    rewind(file);
    return file;
}

/* Releases the array. */
static void assert_prints(fc_array *array, const char *expected) {
    char text[512] = "";
    FILE *file = tmpfile();
    assert_int_equal(fc_array_print(array, file, NULL), FC_OK);
    rewind(file);
    assert_in_range(fread(text, 1, sizeof text, file), 1, sizeof text - 1);
    fclose(file);
    assert_string_equal(text, expected);
    fc_array_release(array);
}

static void assert_refused(FILE *file, fc_status status, const char *words) {
    fc_error error;
    assert_null(fc_npy_read(NULL, file, &error));
    assert_error(&error, status, words);
    fclose(file);
}

TEST(reads_every_version_and_order) {
    for (int version = 1; version <= 3; version++) {
        FILE *file =
            npy_of(version, DICTIONARY("'>i2'", "True", "(2, 3)"), "\0\1\0\4\0\2\0\5\0\3\1\0", 12);
        assert_prints(fc_npy_read(NULL, file, NULL), "[[  1   2   3]\n [  4   5 256]]\n");
        fclose(file);
    }
}

TEST(swaps_each_part_of_a_complex_number) {
    FILE *file = npy_of(1, DICTIONARY("'>c8'", "False", "()"), "\x3f\x80\0\0\xc0\0\0\0", 8);
    assert_prints(fc_npy_read(NULL, file, NULL), "(1-2j)\n");
    fclose(file);
}

TEST(reads_the_headers_of_other_writers) {
    FILE *file =
        npy_of(1, "{\"shape\":(2L,),\"fortran_order\":False,\"descr\":\"u1\"}", "\7\11", 2);
    assert_prints(fc_npy_read(NULL, file, NULL), "[7 9]\n");
    fclose(file);
}

TEST(names_what_is_wrong_with_a_header) {
    static const struct {
        const char *dictionary, *words;
        fc_status status;
    } cases[] = {
        {DICTIONARY("'|O'", "False", "(1,)"), "pickled", FC_ERROR_FORMAT},
        {DICTIONARY("[('a', '<i4')]", "False", "(1,)"), "records", FC_ERROR_FORMAT},
        {DICTIONARY("'<U3'", "False", "(1,)"), "strings", FC_ERROR_FORMAT},
        {DICTIONARY("'<M8[D]'", "False", "(1,)"), "dates", FC_ERROR_FORMAT},
        {DICTIONARY("'<f16'", "False", "(1,)"), "'<f16'", FC_ERROR_FORMAT},
        {DICTIONARY("'<f8'", "Maybe", "(1,)"), "True or False", FC_ERROR_FORMAT},
        {DICTIONARY("'<f8'", "False", "(-1,)"), "length", FC_ERROR_FORMAT},
        {DICTIONARY("'<f8'", "False", "(1000000000000,)"), "truncated", FC_ERROR_FORMAT},
        {DICTIONARY("'<f8'", "False", "(99999999999999999999,)"), "too large", FC_ERROR_LIMIT},
        {DICTIONARY("'<f8'", "False", "(0, 4294967296, 4294967296)"), "too large", FC_ERROR_LIMIT},
        {DICTIONARY("'<f8'", "False",
                    "(1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1)"),
         "32 axes", FC_ERROR_LIMIT},
        {"{'descr': '<f8'}", "'shape'", FC_ERROR_FORMAT},
        {"{'colour': 1}", "known key", FC_ERROR_FORMAT},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(npy_of(1, cases[i].dictionary, "12345678", 8), cases[i].status,
                       cases[i].words);
    assert_refused(npy_of(4, "{}", "", 0), FC_ERROR_FORMAT, "version is 4.0");
    assert_refused(file_of("", 0), FC_ERROR_FORMAT, "empty");
    assert_refused(file_of("PK\3\4", 4), FC_ERROR_FORMAT, ".npz");
    assert_refused(file_of("1,2,3\n4,5,6\n", 12), FC_ERROR_FORMAT, "not a .npy file");
}

TEST(a_file_cut_anywhere_is_truncated) {
    char whole[256];
    FILE *file = tmpfile();
    fc_array *array = fc_array_arange(NULL, FC_INT32, 0, 3, 1, NULL);
    assert_int_equal(fc_npy_write(array, file, NULL), FC_OK);
    assert_int_equal(ftell(file), 128 + 12);
    rewind(file);
    assert_int_equal(fread(whole, 1, sizeof whole, file), 128 + 12);
    fclose(file);
    fc_array_release(array);
    for (size_t size = 1; size < 128 + 12; size++)
        assert_refused(file_of(whole, size), FC_ERROR_FORMAT, "truncated");
}

static fc_status read_squares(const fc_array *self, fc_run run, void *values, fc_error *error) {
    if (fc_array_shape(self).rank > 1) return fc_fail(error, FC_ERROR_USER, "unreadable");
    for (ptrdiff_t i = 0; i < run.count; i++)
        ((int64_t *)values)[i] = (run.first + i * run.step) * (run.first + i * run.step);
    return FC_OK;
}

static const fc_array_type squares = {
    .size = sizeof squares, .name = "squares", .read = read_squares};

TEST(views_and_array_types_follow_each_other_in_one_file) {
    unsigned char bytes[] = {0, 0, 1, 0, 2, 0, 3, 0, 4};
    unsigned swapped = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? FC_BYTE_SWAPPED : 0;
    fc_view view = {bytes + 5, FC_UINT16, swapped, FC_SHAPE(2, 2), (ptrdiff_t[]){2, -4}};
    fc_array *arrays[] = {fc_array_wrap(NULL, &view, NULL),
                          fc_array_custom(NULL, &squares, FC_INT64, FC_SHAPE(5000), NULL, 0, NULL),
                          fc_array_empty(NULL, FC_BOOL, FC_SHAPE(2, 0), NULL)};
    const char *texts[] = {"[[3 1]\n [4 2]]\n",
                           "[       0        1        4 ... 24970009 24980004 24990001]\n", "[]\n"};
    FILE *file = file_of("", 0);
    for (size_t i = 0; i < COUNT_OF(arrays); i++) {
        assert_int_equal(fc_npy_write(arrays[i], file, NULL), FC_OK);
        assert_prints(arrays[i], texts[i]);
    }
    rewind(file);
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        assert_prints(fc_npy_read(NULL, file, NULL), texts[i]);
    assert_refused(file, FC_ERROR_FORMAT, "at its end");
}

TEST(failures_to_write_are_reported) {
    static const fc_array_type opaque = {.size = sizeof opaque, .name = "opaque"};
    fc_array *arrays[] = {fc_array_zeros(NULL, FC_FLOAT64, FC_SHAPE(900), NULL),
                          fc_array_custom(NULL, &squares, FC_INT64, FC_SHAPE(2, 2), NULL, 0, NULL),
                          fc_array_custom(NULL, &opaque, FC_INT64, FC_SHAPE(2), NULL, 0, NULL)};
    const fc_status expected[] = {FC_ERROR_IO, FC_ERROR_USER, FC_ERROR_TYPE};
    for (size_t i = 0; i < COUNT_OF(arrays); i++) {
        FILE *file = i ? tmpfile() : fopen(TEST_DATA "/style-pairs.csv", "rb");
        assert_int_equal(fc_npy_write(arrays[i], file, NULL), expected[i]);
        assert_int_equal(fc_array_print(arrays[i], file, NULL), expected[i]);
        fclose(file);
        fc_array_release(arrays[i]);
    }
    assert_int_equal(fc_npy_write_header(&(fc_npy_header){0}, stdout, NULL), FC_ERROR_VALUE);
}

TEST(a_failed_allocation_leaks_nothing) {
    for (size_t failing = 1; failing <= 2; failing++) {
        tally counts;
        fc_context *context = counting_context(&counts);
        counts.failing = failing;
        FILE *file = npy_of(1, DICTIONARY("'|u1'", "True", "(2, 2)"), "1234", 4);
        fc_error error;
        assert_null(fc_npy_read(context, file, &error));
        assert_int_equal(error.status, FC_ERROR_MEMORY);
        assert_int_equal(counts.live_bytes, 0);
        fclose(file);
        fc_context_free(context);
    }
}

static void assert_text(fc_dtype dtype, const void *value, const char *expected) {
    char text[64];
    assert_string_equal(fc_element_text(dtype, value, text, sizeof text), expected);
}

TEST(elements_take_the_fewest_digits) {
    assert_text(FC_FLOAT64, &(double){0.1 + 0.2}, "0.30000000000000004");
    assert_text(FC_FLOAT64, &(double){0x1p-44}, "5.684341886080802e-14");
    assert_text(FC_FLOAT64, &(double){0x1p-1074}, "5e-324");
    assert_text(FC_FLOAT64, &(double){1e23}, "1e+23");
    assert_text(FC_FLOAT64, &(double){-0.0}, "-0.0");
    assert_text(FC_FLOAT32, &(float){0.1F}, "0.1");
    assert_text(FC_FLOAT16, &(uint16_t){0x7bff}, "6.55e+04");
    assert_text(FC_COMPLEX128, (double[]){NAN, -INFINITY}, "(nan-infj)");
    assert_text(FC_INT64, &(int64_t){INT64_MIN}, "-9223372036854775808");
    assert_text(FC_BOOL, &(uint8_t){7}, "True");
    char text[4];
    assert_string_equal(fc_element_text(FC_FLOAT64, &(double){12.75}, text, sizeof text), "12.");
}

TEST(any_double_reads_back) {
    for (int i = 0; i < 5000; i++) {
        uint64_t bits = random_bits();
        char text[64];
        double value = strtod(fc_element_text(FC_FLOAT64, &bits, text, sizeof text), NULL);
        if (!isnan(value)) assert_memory_equal(&value, &bits, sizeof bits);
    }
}

TEST(a_decimal_comma_in_the_locale_changes_nothing) {
    if (!setlocale(LC_NUMERIC, "de_DE.UTF-8")) skip();
    assert_prints(fc_array_from(NULL, FC_FLOAT64, (double[]){0.1, 1.0 / 3}, FC_SHAPE(2), NULL),
                  "[0.1        0.33333333]\n");
    setlocale(LC_NUMERIC, "C");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_version_and_order),
        cmocka_unit_test(swaps_each_part_of_a_complex_number),
        cmocka_unit_test(reads_the_headers_of_other_writers),
        cmocka_unit_test(names_what_is_wrong_with_a_header),
        cmocka_unit_test(a_file_cut_anywhere_is_truncated),
        cmocka_unit_test(views_and_array_types_follow_each_other_in_one_file),
        cmocka_unit_test(failures_to_write_are_reported),
        cmocka_unit_test(a_failed_allocation_leaks_nothing),
        cmocka_unit_test(elements_take_the_fewest_digits),
        cmocka_unit_test(any_double_reads_back),
        cmocka_unit_test(a_decimal_comma_in_the_locale_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
