/* What every call shares: statuses, errors, notes and options. */
#ifndef MARKOVIA_COMMON_H
#define MARKOVIA_COMMON_H

#include <stddef.h>
#include <stdint.h>

#define MKV_VERSION "0.1.0"

#ifdef __cplusplus
#define MKV_API extern "C" __attribute__((visibility("default")))
#else
#define MKV_API __attribute__((visibility("default")))
#endif

/* An index that points nowhere. */
#define MKV_NOWHERE SIZE_MAX

typedef enum {
    MKV_OK,
    MKV_BAD_ARGUMENT,
    MKV_BAD_MODEL,
    MKV_BAD_DATA,
    MKV_IMPOSSIBLE, /* no path of the model fits a sequence */
    MKV_NO_MEMORY,
    MKV_CANCELLED,
    MKV_FILE_ERROR
} mkv_status;

typedef struct {
    mkv_status status;
    char message[1024]; /* the place, then the cause */
    size_t cause_at; /* message + cause_at is the cause alone, for callers that name places their own way */
    size_t row, column; /* the place in the data, from 0, or MKV_NOWHERE */
} mkv_error;

/* Receives remarks that are not errors, such as a row of probabilities that was rescaled. */
typedef struct {
    void (*say)(void *context, const char *note);
    void *context;
} mkv_notes;

typedef struct {
    size_t threads; /* 0 for all cores. Results have the same bits at any count. */
    /* Called now and then on the calling thread, with the share of the work done. Return false to cancel. */
    bool (*progress)(void *context, double done);
    void *context;
    /* Bytes that each thread may keep for the way back, in smoothing, Viterbi and EM. A longer trellis is
     * recomputed from checkpoints, with the same bits. 0 for 64 MB, or more with many states. */
    size_t memory;
} mkv_options;

MKV_API mkv_options mkv_default_options(void);

/* Fills `error`, if not nullptr, with a printf-style message, and returns `status`. */
MKV_API mkv_status mkv_fail(mkv_error *error, mkv_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Puts a printf-style place, such as a file name, before the message of `error`, if not nullptr. */
MKV_API void mkv_error_within(mkv_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The instruction set that a model made now will run on: "baseline", "avx2" or "avx512". The environment
 * variable MARKOVIA_ISA caps it. nullptr if that variable names no instruction set. */
MKV_API const char *mkv_instruction_set(void);

#endif
