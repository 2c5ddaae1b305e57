/* markovia: exact, fast hidden Markov models. This header brings in the whole core library.
 *
 * The library never prints, exits or keeps global state. A call that can fail returns a status and fills
 * the caller's error record, which may be nullptr. Options may be nullptr too, for the defaults. */
#ifndef MARKOVIA_MARKOVIA_H
#define MARKOVIA_MARKOVIA_H

#include <markovia/common.h>
#include <markovia/data.h>
#include <markovia/fit.h>
#include <markovia/graph.h>
#include <markovia/infer.h>
#include <markovia/labeller.h>
#include <markovia/lattice.h>
#include <markovia/mixtures.h>
#include <markovia/model.h>
#include <markovia/parallel.h>
#include <markovia/parameters.h>
#include <markovia/profile.h>
#include <markovia/random.h>
#include <markovia/statistics.h>
#include <markovia/stream.h>
#include <markovia/system.h>
#include <markovia/track.h>
#include <markovia/value.h>

#endif
