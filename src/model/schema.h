/* The model file, as a tree. docs/model-file.md describes it. */
#ifndef MKV_MODEL_SCHEMA_H
#define MKV_MODEL_SCHEMA_H

#define MKV_FORMAT "markovia/1"

#endif
