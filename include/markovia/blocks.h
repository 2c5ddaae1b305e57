/* Tables that never end, or that are larger than memory, read a block of rows at a time. Part
 * of markovia-io. */
#ifndef MARKOVIA_BLOCKS_H
#define MARKOVIA_BLOCKS_H

#include <markovia/io.h>

/* As mkv_table_read, but it holds only the first rows: of a file, those that fit in about `most_bytes`; of a
 * pipe, a block or whatever has come. mkv_table_symbols still covers all of a file. What `options` points to
 * must outlive the table. */
MKV_API mkv_status mkv_table_open(const char *path, const mkv_table_options *options, size_t most_bytes,
                                  mkv_table **table, mkv_error *error);
MKV_API bool mkv_table_has_more(const mkv_table *table);
MKV_API mkv_status mkv_table_read_rest(mkv_table *table, mkv_error *error);

/* Anything that can be read only once. It is live if its reader has had to wait for it. */
MKV_API bool mkv_table_is_pipe(const mkv_table *table);
MKV_API bool mkv_table_is_live(const mkv_table *table);

typedef struct mkv_blocks mkv_blocks;

/* If a file is out of time order, this reads the rest of it into the table. A table that holds all of a file
 * is one block, in time order. The arguments must outlive the blocks. */
MKV_API mkv_status mkv_blocks_open(mkv_table *table, const mkv_selection *selection, const mkv_notes *notes,
                                   mkv_blocks **blocks, mkv_error *error);
MKV_API void mkv_blocks_free(mkv_blocks *blocks);

/* A block's rows, which are not transformed, as a stream takes them. Each "sequence" of their data is a run:
 * the block's share of sequences[run]. Sequences are numbered as they first appear. */
typedef struct {
    mkv_observations rows;
    const size_t *sequences;
} mkv_block;

/* The block lasts until the next, and has no rows at the end. From a live pipe it has what has come. Time
 * that runs backwards in a pipe is MKV_BAD_DATA. */
MKV_API mkv_status mkv_blocks_next(mkv_blocks *blocks, mkv_block *block, mkv_error *error);

/* How much of a file has passed, from 0 to 1. It is 0 for a pipe. */
MKV_API double mkv_blocks_share_read(const mkv_blocks *blocks);

typedef struct {
    const char *id; /* nullptr for no sequence column */
    size_t n_rows, last_line;
    double weight;  /* 1 if there are none; NaN until it has been seen */
    bool has_ended; /* in a pipe any sequence may go on */
} mkv_sequence_so_far;

MKV_API size_t mkv_blocks_n_sequences(const mkv_blocks *blocks);
MKV_API mkv_sequence_so_far mkv_blocks_sequence(const mkv_blocks *blocks, size_t sequence);

/* As mkv_observations_place_error, for a line that may have passed. */
MKV_API void mkv_table_place_line(const mkv_table *table, size_t line, mkv_error *error);

/* As mkv_observations_read, for a table that may hold only the first rows of a file. The steps then lie in
 * unnamed temporary files, in TMPDIR or /var/tmp, and `table_row` and `data_row` are nullptr. */
MKV_API mkv_status mkv_observations_spool(mkv_table *table, const mkv_selection *selection,
                                          const mkv_notes *notes, mkv_observations *observations,
                                          mkv_error *error);

#endif
