/* The passes over one batch. */
#ifndef MKV_INFER_PASS_H
#define MKV_INFER_PASS_H

#include "infer/feed.h"

#include <math.h>

typedef enum { MKV_GOAL_SCORE, MKV_GOAL_FILTER, MKV_GOAL_SMOOTH, MKV_GOAL_DECODE } mkv_goal;

/* The forward pass, row by row. All but the scores are [row][state]. Those that are nullptr are
 * not wanted. */
typedef struct {
    double *scores;    /* log P(row | earlier rows) */
    double *predicted; /* P(state | earlier rows) */
    /* The rest are logs, on a scale that differs from row to row. */
    double *priors, *beliefs;   /* before and after the row's densities */
    double *entering, *leaving; /* with durations: the stays that begin at the row, and that end there */
} mkv_record;

typedef struct mkv_pass mkv_pass;

/* What a sweep over the data should find. Outputs that are nullptr are not wanted. */
typedef struct {
    mkv_goal goal;
    double *probabilities; /* [row][state], filtered or smoothed */
    size_t *path;
    double *last_beliefs; /* [sequence][state], to some scale; an empty sequence's is left alone */
    double *statistics;   /* expected under the model; needs MKV_GOAL_SMOOTH */
    double *each;         /* [sequence]: the log-likelihood, or the log probability of the path */
    const mkv_record *record;
    const mkv_pass *from; /* a chain alone whose front takes the place of the start; not for Viterbi */
    bool is_open;         /* the sequences may go on, so their ends do not count; filtering is always so */

    double total;            /* of `each`, by the weights */
    size_t first_impossible; /* sequence, or MKV_NOWHERE. If there is one, only the scores are valid. */
    size_t margin;           /* that was enough; set it beforehand if it is known from a like model */
} mkv_job;

typedef enum { MKV_SCALED, MKV_WIDE, MKV_BEST_PATH } mkv_arithmetic;

/* Both sides of a seam record what they hold there, as a vector over the states. */
typedef enum {
    MKV_PRIOR_GIVEN,       /* in logs, by the piece before it */
    MKV_PRIOR_ASSUMED,     /* by the piece after it, from its lead */
    MKV_POSTERIOR_GIVEN,   /* at the step before the seam, by the piece after it */
    MKV_POSTERIOR_ASSUMED, /* by the piece before it, from its trail */
    MKV_SEAM_RECORDS
} mkv_seam_record;

/* Where a trellis is too long to keep, the fronts at which its windows begin. */
typedef struct {
    size_t first_kept; /* the step at which the window at hand does */
    size_t length, count, front_size;
    double *fronts; /* nullptr if it is kept whole */
    size_t *first_steps;
    /* [window][2][word]: the AND and the OR of the pointers of a chain alone; or nullptr. */
    uint64_t *digests;
    size_t n_digested;
    mkv_scratch memory;
} mkv_windows;

/* One thread's memory, and the work at hand. */
struct mkv_pass {
    mkv_front front;
    mkv_feed feed;
    double *density, *belief, *posterior; /* a tile each */
    double *last_posterior;
    double *aside; /* room for a saved front */
    mkv_scratch trellis;
    mkv_windows windows;
    size_t memory; /* the most that the trellis may take */
    mkv_arena arena;

    const mkv_job *job;
    bool (*may_go_on)(void *context); /* asked now and then during a long batch, if not nullptr */
    void *context;
    uint64_t float_mode; /* the caller's, which holds while it is asked */
    double unasked;      /* rough nanoseconds since it was */
    double *seams;       /* [seam][MKV_SEAM_RECORDS][state] */
    double *statistics;  /* of the chunk */
    mkv_batch batch;
    mkv_arithmetic arithmetic;
    double *kept_beliefs, *kept_densities; /* the trellis from windows.first_kept on, for smoothing */
    double *kept_notes;                    /* and what durations add to it */
    const mkv_viterbi_kernels *viterbi;    /* for the best path */
    uint64_t *trail;
    size_t best_last[MKV_LANES];
    double log_mass[MKV_LANES]; /* of the last step's belief, for a record */
};

/* nullptr if out of memory. */
mkv_pass *mkv_pass_new(const mkv_model *model, const mkv_data *data);
void mkv_pass_free(mkv_pass *pass);

/* Does the job for pass->batch. It writes no error. */
mkv_status mkv_pass_run(mkv_pass *pass);

typedef enum {
    MKV_FORWARD_DONE,
    MKV_FORWARD_OUT_OF_RANGE,
    MKV_FORWARD_BAD_DATA,
    MKV_FORWARD_CANCELLED
} mkv_forward_end;

/* Makes room for the trellis of pass->batch, or chooses the Viterbi kernels and makes room for their trail.
 * False if out of memory. */
bool mkv_kept_reserve(mkv_pass *pass);

/* Before each span: of the forward pass, and of the way back. */
void mkv_kept_make_room(mkv_pass *pass, mkv_steps span);
/* `state` is that of the first chain's best path where `wanted` ends, or MKV_NOWHERE. */
void mkv_kept_recall(mkv_pass *pass, mkv_steps wanted, size_t state);

/* True if the model is not run in scaled arithmetic, in a batch of this width. */
bool mkv_needs_wide(const mkv_model *model, size_t width);

void mkv_front_start(mkv_pass *pass);

/* A saved front has all that the forward pass needs, and all that it would overwrite of the way back. */
size_t mkv_front_size(const mkv_model *model, size_t width);
void mkv_front_save(const mkv_pass *pass, double *saved);
void mkv_front_restore(mkv_pass *pass, const double *saved);

/* A chain alone goes from scaled to wide arithmetic; and back, if every prior is well within range. */
void mkv_front_widen(mkv_pass *pass);
void mkv_front_narrow(mkv_pass *pass);

/* Moves the front over the loaded span. Filtering leaves its probabilities in pass->posterior. */
void mkv_pass_advance(mkv_pass *pass, mkv_steps span);
mkv_forward_end mkv_forward(mkv_pass *pass);
bool mkv_backward(mkv_pass *pass); /* false if cancelled */
void mkv_backtrack(mkv_pass *pass);

/* Both take a span of one step. */
void mkv_record_before(const mkv_pass *pass, mkv_steps span);
void mkv_record_after(mkv_pass *pass, mkv_steps span);

/* The log of an entry of the front, in any arithmetic. */
double mkv_pass_log_of(const mkv_pass *pass, const double *values, const double *exponents, size_t cell);

/* A chain's belief in a state, to some scale. */
static inline double mkv_pass_belief(const mkv_pass *pass, size_t c, size_t state) {
    size_t cell = state * pass->batch.width + c;
    double mantissa = pass->front.belief[cell];
    return pass->arithmetic == MKV_WIDE ? mantissa * exp2(pass->front.belief_exponent[cell]) : mantissa;
}

static inline double mkv_pass_mass(const mkv_pass *pass, size_t c) {
    double mass = 0;
    for (size_t k = 0; k < pass->feed.model->n_states; k++)
        mass += mkv_pass_belief(pass, c, k);
    return mass;
}

/* The log of what is left in a chain's belief once its scale is divided out: the sum or, for Viterbi, the
 * best. */
double mkv_pass_log_mass(const mkv_pass *pass, size_t c);

static inline bool mkv_pass_may_go_on(mkv_pass *pass, mkv_steps span) {
    pass->unasked += pass->feed.model->cost * (double)((span.end - span.begin) * pass->batch.width);
    if (pass->unasked < 5e6 || !pass->may_go_on)
        return true;
    pass->unasked = 0;
    mkv_restore_subnormals(pass->float_mode);
    bool may_go_on = pass->may_go_on(pass->context);
    mkv_flush_subnormals();
    return may_go_on;
}

static inline double *mkv_seam_vector(double *seams, size_t n_states, size_t seam, mkv_seam_record record) {
    return seams + (seam * MKV_SEAM_RECORDS + record) * n_states;
}

static inline const mkv_sum_kernels *mkv_pass_kernels(const mkv_pass *pass) {
    if (pass->arithmetic == MKV_WIDE && pass->batch.width == 1 &&
        pass->feed.model->transitions.links.band.n_diagonals > 0)
        return pass->feed.model->kernels->banded;
    return pass->arithmetic == MKV_WIDE ? pass->batch.recursions->wide : pass->batch.recursions->scaled;
}

/* The part of the trellis that holds a span. */
static inline mkv_stretch mkv_pass_kept(const mkv_pass *pass, mkv_steps span) {
    size_t offset = (span.begin - pass->windows.first_kept) * pass->feed.model->n_states * pass->batch.width;
    return (mkv_stretch){.n_steps = span.end - span.begin,
                         .n_live = mkv_batch_n_live(&pass->batch, span),
                         .density = pass->kept_densities + offset,
                         .belief = pass->kept_beliefs + offset,
                         .keeps_beliefs = true,
                         .stay_notes =
                             pass->kept_notes ? pass->kept_notes + MKV_STAY_NOTES * offset : nullptr};
}

static inline uint64_t *mkv_pass_trail(const mkv_pass *pass, mkv_steps span) {
    return pass->trail + (span.begin - pass->windows.first_kept) *
                             pass->viterbi->words_per_step(pass->feed.model->n_states) * pass->batch.width;
}

#endif
