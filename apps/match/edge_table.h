/* A network as a table with a row for each edge, whose line is in WKT. */
#ifndef MKV_APPS_MATCH_EDGE_TABLE_H
#define MKV_APPS_MATCH_EDGE_TABLE_H

#include "draft.h"
#include "io/table.h"

/* From a table that holds its first rows. */
mkv_status mkv_read_edges(mkv_table *table, mkv_mode mode, mkv_draft *draft, mkv_error *error);

#endif
