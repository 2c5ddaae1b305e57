/* One HTML page that needs nothing else and runs no script. */
#ifndef MKV_CLI_PAGE_H
#define MKV_CLI_PAGE_H

#include "../cli.h"

/* Beyond this many, colours cannot be told apart. */
constexpr int MOST_COLOURS = 12;

void begin_page(job *run, const char *title);
void end_page(job *run);

/* Any text that comes from a file or the command line goes through one of these. The second cuts it to
 * `width` characters. */
const char *escaped(job *run, const char *text);
const char *clipped(job *run, const char *text, size_t width);

/* The same, cut to about this many pixels of a chart's text. */
const char *fitted(job *run, const char *text, double width);

/* A heading, and a line under it that says how to read what follows. Both are markup. */
void begin_section(job *run, const char *heading, const char *explanation);
void end_section(job *run);

/* As for a person: 1,234,567 and 0.52%. */
const char *count_text(job *run, size_t count);
const char *percent_text(job *run, double probability);

/* A colour has a shape too, for readers who see no colour. This adds one to the path that is
 * being written. */
void add_mark(FILE *out, size_t colour, double x, double y);

/* The mark and then the name, as markup for a line of text. */
const char *state_label(job *run, size_t colour, const char *name);

/* Without its folders, which a page that is passed on should not tell. */
const char *file_title(const char *path);

#endif
