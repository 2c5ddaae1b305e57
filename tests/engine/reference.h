/* Textbook answers in log space and long doubles. They share no code with the engine. */
#ifndef MKV_TESTS_REFERENCE_H
#define MKV_TESTS_REFERENCE_H

#include "kit.h"

typedef struct {
    double *log_emission;                          /* [row][state] */
    double *log_likelihood, *best_log_probability; /* [sequence] */
    double *filtered, *smoothed;                   /* [row][state] */
    double *first_counts, *move_counts;            /* [state], [from][to] */
} answers;

answers by_recursion(problem *made);

/* For one short sequence. */
answers by_enumeration(problem *made);

double path_log_probability(const problem *made, const answers *known, const size_t *path, size_t first_row,
                            size_t length);

/* The fields of an emission after one EM step, in the order of its spec. */
void updated_fields(problem *made, const answers *known, size_t emission, double *fields[2]);

size_t field_size(const mkv_model_spec *spec, size_t emission, size_t field);

#endif
