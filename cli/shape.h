#ifndef MKV_CLI_SHAPE_H
#define MKV_CLI_SHAPE_H

#include "cli.h"

/* Reads the data for a fit from nothing, and works out the model's shape from it and the options. */
mkv_status read_data_and_shape(job *run, mkv_model_spec *shape);

#endif
