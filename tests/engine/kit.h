/* What the engine's tests share: random problems, and assertions. */
#ifndef MKV_TESTS_KIT_H
#define MKV_TESTS_KIT_H

#include "base/memory.h"
#include "base/random.h"

#include <markovia/markovia.h>

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

typedef enum {
    DENSE,
    STICKY,     /* forgets slowly */
    WITH_ZEROS, /* and with entries as small as 1e-250 */
    BANDED,     /* sparse, and mixes slowly */
    LEFT_TO_RIGHT,
    CYCLIC,
    IDENTITY,
    N_TOPOLOGIES,
    ONLY_FORWARD, /* dense, with half its diagonals empty */
    SKIPPING_RING /* for many states: five diagonals, two of them in a corner */
} topology;

/* One letter for each emission: (c)ategorical, (p)oisson, and the Gaussians (f)ull, (d)iag, (s)pherical,
 * (t)ied. */
typedef struct {
    size_t n_states;
    topology moves;
    const char *emissions;
    size_t n_columns;  /* of each Gaussian */
    double separation; /* of the Gaussians' means, in sds */
    double missing;    /* the chance that a value is */
    const size_t *lengths;
    size_t n_sequences;
    uint64_t seed;
} recipe;

typedef struct {
    mkv_arena arena;
    mkv_model_spec spec;
    mkv_model *model;
    mkv_data data;
    size_t *true_states;
} problem;

/* A random model, and data drawn from it. */
problem problem_new(recipe wanted);
void problem_free(problem *made);

double *doubles(problem *made, size_t count);

/* The model of a spec that must be valid. */
mkv_model *model_of(const mkv_model_spec *spec);

static inline const double *field_of(const mkv_model *model, size_t emission, const char *name) {
    return mkv_model_field(model, emission, name, nullptr);
}

/* The problem's spec with no numbers. */
const mkv_model_spec *shape_of(problem *made);

/* The instruction sets that this machine runs, ending in nullptr. */
const char *const *instruction_sets();

#define assert_ok(call)                               \
    do {                                              \
        mkv_error error = {};                         \
        if ((call) != MKV_OK)                         \
            fail_msg("%s: %s", #call, error.message); \
    } while (0)

#define assert_fails(call, expected_status, words)                        \
    do {                                                                  \
        mkv_error error = {};                                             \
        assert_int_equal(call, expected_status);                          \
        if (!strstr(error.message, words))                                \
            fail_msg("\"%s\" does not say \"%s\"", error.message, words); \
    } while (0)

/* Absolute up to 1, and relative beyond. */
#define assert_near(found, expected, tolerance) \
    check_near(found, expected, tolerance, #found, __FILE__, __LINE__)
void check_near(double found, double expected, double tolerance, const char *what, const char *file,
                int line);

#define assert_all_near(found, expected, count, tolerance) \
    for (size_t each = 0; each < (count); each++)          \
    assert_near((found)[each], (expected)[each], tolerance)

#endif
