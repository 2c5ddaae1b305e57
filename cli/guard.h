/* What keeps a run from harming files or the machine: signals, closed streams and a cap on memory. */
#ifndef MKV_CLI_GUARD_H
#define MKV_CLI_GUARD_H

#include "cli.h"

/* From here on, a signal that ends the run first removes the job's unfinished output. */
void guard_job(job *run);

/* While they are deferred, a first Ctrl-C or request to stop only makes was_interrupted true. */
void defer_interruptions(bool defers);
bool was_interrupted();

/* Ends the process by the signal that was deferred, if any, so that a shell stops its script too. */
void pass_on_interruption();

#endif
