/* The vocabulary that every other header uses: errors, dtypes and shapes.
 *
 * Ownership. A handle that is returned without `const` is the caller's to free or release. One that
 * is returned as `const` belongs to the graph, formula or array that it came from. Arguments are
 * borrowed for the call, unless a comment says for longer.
 *
 * Options. Where a struct starts with `size`, set that to its `sizeof`, which catches a header that
 * does not match the library. Leave zero the fields that you do not need.
 *
 * C++. FC_SHAPE, FC_INDICES, FC_NAMES, FC_BINDINGS and FC_NUMBER are defined in C alone, since in
 * C++ what they point to would not outlive the expression. Point to an array of your own. */
#ifndef FUSECAST_BASE_H
#define FUSECAST_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FC_VERSION_MAJOR 1
#define FC_VERSION_MINOR 0
#define FC_VERSION_PATCH 0

#ifdef __cplusplus
#define FC_BEGIN_DECLS extern "C" {
#define FC_END_DECLS }
#else
#define FC_BEGIN_DECLS
#define FC_END_DECLS
#endif

#ifdef _WIN32
#define FC_API /* the library is static there */
#else
#define FC_API __attribute__((visibility("default")))
#endif

#if defined(__MINGW32__) && !defined(__clang__)
#define FC_PRINTF(text, first) __attribute__((format(gnu_printf, text, first)))
#elif defined(__GNUC__) || defined(__clang__)
#define FC_PRINTF(text, first) __attribute__((format(printf, text, first)))
#else
#define FC_PRINTF(text, first)
#endif

FC_BEGIN_DECLS

typedef struct fc_context fc_context; /* context.h */
typedef struct fc_array fc_array;     /* array.h */
typedef struct fc_graph fc_graph;     /* expr.h */
typedef struct fc_expr fc_expr;       /* expr.h */

/* ---- Errors ---- */

typedef enum fc_status {
    FC_OK = 0,
    FC_DECLINED = 1,            /* only from a hook: "do the default" */
    FC_ERROR_SHAPE = 2,         /* shapes that do not broadcast or reshape */
    FC_ERROR_TYPE = 3,          /* a function or cast that the dtypes do not allow */
    FC_ERROR_VALUE = 4,         /* a bad argument, such as a read-only destination */
    FC_ERROR_OVERFLOW = 5,      /* a number that its dtype cannot hold */
    FC_ERROR_ZERO_DIVISION = 6, /* between weak numbers alone, as in Python */
    FC_ERROR_INDEX = 7,
    FC_ERROR_AXIS = 8,
    FC_ERROR_STYLE = 9, /* styles that do not combine */
    FC_ERROR_SYNTAX = 10,
    FC_ERROR_NAME = 11,        /* a name in a formula that nothing binds */
    FC_ERROR_MEMORY = 12,      /* an allocation failed or would pass the memory cap */
    FC_ERROR_LIMIT = 13,       /* past a fixed limit or the element cap */
    FC_ERROR_UNSUPPORTED = 14, /* left out of this build */
    FC_ERROR_IO = 15,
    FC_ERROR_FORMAT = 16, /* a file that is not what it should be */
    FC_ERROR_CANCELLED = 17,
    FC_ERROR_USER = 18 /* for user functions and hooks to return */
} fc_status;

/* Filled in on failure and untouched on success. Every function accepts NULL for it. The message is
 * for people: its wording may change between releases. */
typedef struct fc_error {
    fc_status status;
    int line, column; /* in a formula, from 1; otherwise 0 */
    char message[512];
} fc_error;

/* Fills in `error` and returns `status`: `return fc_fail(error, FC_ERROR_USER, "...")`. */
FC_API fc_status fc_fail(fc_error *error, fc_status status, const char *format, ...)
    FC_PRINTF(3, 4);

/* ---- Warnings: a value that looks ordinary, and may not be what was meant ---- */

enum {
    FC_WARNING_ZERO_DIVISION = 1, /* integer `//`, `%`, `fmod` or `reciprocal` by 0 gave 0 */
    FC_WARNING_INVALID_CAST = 2,  /* NaN, an infinity or a huge float was cast to an integer */
    FC_WARNING_COMPLEX_CAST = 4,  /* a cast to a float or an integer dropped imaginary parts */
    /* A routine's mask, or its skipping of NaN, left too few numbers: */
    FC_WARNING_EMPTY_MEAN = 8,  /* none for a mean */
    FC_WARNING_NO_FREEDOM = 16, /* no more than `ddof` for `var` or `std` */
    FC_WARNING_ALL_NAN = 32     /* none for an extreme or a quantile */
};

/* The warnings of the evaluations that this thread has started since it last asked, combined with
 * `|`. Asking clears them. On a Cortex-M they are the FPU's flags, which float arithmetic sets too,
 * and which have a place only for the first two. */
FC_API unsigned fc_take_warnings(void);

/* ---- Dtypes ---- */

typedef enum fc_dtype {
    FC_NO_DTYPE = 0, /* "not given" in options; the dtype of an error node */
    FC_BOOL = 1,     /* one byte; any nonzero byte is true */
    FC_INT8 = 2,
    FC_UINT8 = 3,
    FC_INT16 = 4,
    FC_UINT16 = 5,
    FC_INT32 = 6,
    FC_UINT32 = 7,
    FC_INT64 = 8,
    FC_UINT64 = 9,
    FC_FLOAT16 = 10,
    FC_FLOAT32 = 11,
    FC_FLOAT64 = 12,
    FC_COMPLEX64 = 13,
    FC_COMPLEX128 = 14
} fc_dtype;

/* NumPy's casting modes. */
typedef enum fc_casting {
    FC_CASTING_SAME_KIND = 0,
    FC_CASTING_NO = 1,
    FC_CASTING_EQUIV = 2,
    FC_CASTING_SAFE = 3,
    FC_CASTING_UNSAFE = 4
} fc_casting;

FC_API size_t fc_dtype_size(fc_dtype dtype);
FC_API const char *fc_dtype_name(fc_dtype dtype);
/* NumPy's letter for the kind: 'b', 'i', 'u', 'f' or 'c'. */
FC_API char fc_dtype_kind(fc_dtype dtype);
/* The dtype called "float32" and so on, or FC_NO_DTYPE. */
FC_API fc_dtype fc_dtype_named(const char *name);
FC_API bool fc_can_cast(fc_dtype from, fc_dtype to, fc_casting casting);

/* ---- Shapes ---- */

#define FC_MAX_RANK 32

/* Borrows `lengths`. Functions that keep a shape copy it. */
typedef struct fc_shape {
    int rank;
    const ptrdiff_t *lengths;
} fc_shape;

#ifndef __cplusplus
/* FC_SHAPE(2, 3). It lives to the end of the enclosing block. */
#define FC_SHAPE(...)                                                                              \
    ((fc_shape){(int)(sizeof((ptrdiff_t[]){__VA_ARGS__}) / sizeof(ptrdiff_t)),                     \
                (const ptrdiff_t[]){__VA_ARGS__}})
#endif
#define FC_SCALAR_SHAPE ((fc_shape){0, NULL})

/* Variations on the shape rule, to be combined with `|`. */
enum {
    FC_STRICT = 1,       /* refuse the accidental outer product, such as (5,) with (5,1) */
    FC_ALIGN_LEADING = 2 /* pad shapes at the end, as Julia and MATLAB do */
};

/* The number of elements, or -1 if a length is negative or the product overflows. */
FC_API ptrdiff_t fc_shape_size(fc_shape shape);

/* Applies the shape rule. `lengths` has room for the largest rank given and backs `result`. */
FC_API fc_status fc_broadcast_shapes(const fc_shape *shapes, size_t count, unsigned rules,
                                     ptrdiff_t *lengths, fc_shape *result, fc_error *error);

/* Writes "(2,3)" or "(5,)" into `buffer`, cut to fit, and returns `buffer`. */
FC_API const char *fc_shape_text(fc_shape shape, char *buffer, size_t size);

/* ---- This build, on this machine ---- */

FC_API const char *fc_version(void);
/* "avx512", "avx2" or "baseline". The environment variable FUSECAST_ISA lowers the choice. */
FC_API const char *fc_instruction_set(void);
/* "SLEEF" with its version, or "libm". */
FC_API const char *fc_math_library(void);

FC_END_DECLS

#endif
