/* A fit's journal in a file. Part of markovia-io. */
#ifndef MARKOVIA_JOURNAL_H
#define MARKOVIA_JOURNAL_H

#include <markovia/fit.h>

/* The file is made once the fit has taken a second. One that cannot be written, or that is no journal, is
 * left alone and does not stop the fit. The caller closes it, and says if the file has served. */
MKV_API mkv_status mkv_journal_open(const char *path, const mkv_notes *notes, mkv_journal *journal,
                                    mkv_error *error);
MKV_API void mkv_journal_close(mkv_journal *journal, bool removes_file);

#endif
