/* What a pass carries from one step to the next: starting it, and putting it aside. */
#include "base/sum.h"
#include "infer/pass.h"

#include <string.h>

bool mkv_needs_wide(const mkv_model *model, size_t width) {
    return model->effects || model->durations || (width == 1 && model->transitions.links.band.is_narrow);
}

static void set_prior(mkv_pass *pass, size_t cell, double mantissa, double exponent) {
    int shift = 0;
    if (pass->arithmetic == MKV_BEST_PATH)
        mantissa = log(mantissa);
    else if (pass->arithmetic == MKV_WIDE)
        mantissa = frexp(mantissa, &shift);
    pass->front.prior[cell] = mantissa;
    pass->front.prior_exponent[cell] = mantissa > 0 ? exponent + shift : -INFINITY;
}

/* A chain that starts inside its sequence guesses that all states are equally likely. */
void mkv_front_start(mkv_pass *pass) {
    const mkv_model *model = pass->feed.model;
    const mkv_pass *from = pass->job->from;
    size_t width = pass->batch.width;
    mkv_fill(pass->log_mass, MKV_LANES, 0);
    pass->front.n_steps = 0;
    if (from && model->durations) {
        mkv_front_save(from, pass->aside);
        mkv_front_restore(pass, pass->aside);
        return;
    }
    for (size_t k = 0; k < model->n_states; k++) {
        double start = from ? from->front.prior[k] : mkv_model_start(model)[k];
        double exponent = from && from->arithmetic == MKV_WIDE ? from->front.prior_exponent[k] : 0;
        double guess = pass->arithmetic == MKV_BEST_PATH ? 1 : 1 / (double)model->n_states;
        for (size_t c = 0; c < width; c++) {
            const mkv_chain *chain = &pass->batch.chains[c];
            bool is_first = chain->piece && chain->origin == chain->piece->earliest;
            set_prior(pass, k * width + c, is_first ? start : guess, is_first ? exponent : 0);
        }
        pass->front.entering[k] = pass->front.prior[k];
        pass->front.entering_exponent[k] = pass->front.prior_exponent[k];
    }
}

static size_t rings_size(const mkv_model *model) {
    return 2 * model->n_states * model->transitions.links.stays.ring;
}

size_t mkv_front_size(const mkv_model *model, size_t width) {
    return 4 * model->n_states * width + (model->durations ? 6 * model->n_states + rings_size(model) + 2 : 0);
}

/* Durations add the stays that are due, those that begin and end, the rings and two counters. */
static void copy_stays(mkv_pass *pass, double *saved, bool saves) {
    const mkv_model *model = pass->feed.model;
    mkv_front *front = &pass->front;
    const struct {
        void *place;
        size_t size;
    } parts[] = {
        {front->spare, 2 * model->n_states * sizeof(double)},
        {front->entering, 4 * model->n_states * sizeof(double)},
        {front->spare_links + mkv_flows_size(&model->transitions.links), rings_size(model) * sizeof(double)},
        {&front->n_steps, sizeof(size_t)},
        {&front->stay_left, sizeof(size_t)}};
    char *next = (char *)saved;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; next += parts[i++].size)
        memcpy(saves ? next : parts[i].place, saves ? parts[i].place : next, parts[i].size);
}

void mkv_front_save(const mkv_pass *pass, double *saved) {
    const mkv_front *front = &pass->front;
    for (size_t i = 0, count = pass->feed.model->n_states * pass->batch.width; i < count; i++) {
        *saved++ = front->prior[i];
        *saved++ = front->prior_exponent[i];
        *saved++ = front->belief[i];
        *saved++ = front->belief_exponent[i];
    }
    if (pass->feed.model->durations)
        copy_stays((mkv_pass *)pass, saved, true);
}

void mkv_front_restore(mkv_pass *pass, const double *saved) {
    const mkv_front *front = &pass->front;
    for (size_t i = 0, count = pass->feed.model->n_states * pass->batch.width; i < count; i++) {
        front->prior[i] = *saved++;
        front->prior_exponent[i] = *saved++;
        front->belief[i] = *saved++;
        front->belief_exponent[i] = *saved++;
    }
    if (pass->feed.model->durations)
        copy_stays(pass, (double *)saved, false);
}

void mkv_front_widen(mkv_pass *pass) {
    pass->arithmetic = MKV_WIDE;
    for (size_t k = 0; k < pass->feed.model->n_states; k++) {
        set_prior(pass, k, pass->front.prior[k], 0);
        pass->front.belief_exponent[k] = 0;
    }
}

/* With room to spare, so that a chain near the limit does not switch at every step. */
void mkv_front_narrow(mkv_pass *pass) {
    const mkv_front *front = &pass->front;
    size_t n = pass->feed.model->n_states;
    for (size_t k = 0; k < n; k++)
        if (!(front->prior_exponent[k] > -300 && front->prior[k] > 0x1p-30 && front->prior[k] < 0x1p100))
            return;
    pass->arithmetic = MKV_SCALED;
    for (size_t k = 0; k < n; k++) {
        front->prior[k] *= exp2(front->prior_exponent[k]);
        front->belief[k] *= exp2(front->belief_exponent[k]);
    }
}
