#ifndef MKV_IO_OBSERVATIONS_H
#define MKV_IO_OBSERVATIONS_H

#include "conversion.h"

/* Once every row has been converted, gives the observations their sizes, lengths, weights, ids
 * and columns. */
mkv_status mkv_describe_sequences(const mkv_conversion *work, mkv_observations *observations,
                                  mkv_error *error);

#endif
