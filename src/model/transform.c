#include <markovia/data.h>

#include <math.h>
#include <strings.h>

static const char *const NAMES[] = {"none", "log", "difference", "log-return"};

const char *mkv_transform_name(mkv_transform transform) {
    return (unsigned)transform <= MKV_LOG_RETURN ? NAMES[transform] : NULL;
}

mkv_status mkv_transform_named(const char *name, mkv_transform *transform, mkv_error *error) {
    for (int known = MKV_AS_IS; known <= MKV_LOG_RETURN; known++)
        if (strcasecmp(name, NAMES[known]) == 0) {
            *transform = (mkv_transform)known;
            return MKV_OK;
        }
    return mkv_fail(error, MKV_BAD_ARGUMENT,
                    "\"%s\" is not a transform (there are: log-return, difference, log)", name);
}

size_t mkv_transform_lag(mkv_transform transform) {
    return transform == MKV_DIFFERENCE || transform == MKV_LOG_RETURN;
}

mkv_status mkv_transform_apply(mkv_transform transform, double previous, double value, double *step,
                               mkv_error *error) {
    if ((transform == MKV_LOG || transform == MKV_LOG_RETURN) && value <= 0)
        return mkv_fail(error, MKV_BAD_DATA, "%.15g is not positive, so the %s transform cannot take it",
                        value, NAMES[transform]);
    if (transform == MKV_LOG_RETURN) {
        /* log1p keeps the digits of a small return; a ratio could overflow on a huge one. */
        double change = (value - previous) / previous;
        *step = fabs(change) < 0.5 ? log1p(change) : log(value) - log(previous);
    } else {
        *step = transform == MKV_DIFFERENCE ? value - previous : transform == MKV_LOG ? log(value) : value;
    }
    return MKV_OK;
}

double mkv_transform_undo(mkv_transform transform, double previous, double step) {
    switch (transform) {
    case MKV_LOG:
        return exp(step);
    case MKV_DIFFERENCE:
        return previous + step;
    case MKV_LOG_RETURN:
        return previous * exp(step);
    default:
        return step;
    }
}
