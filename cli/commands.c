/* The table of commands. */
#include "commands.h"

#include "apps/apps.h"
#include "continuous/continuous.h"

constexpr trait INFERS = TAKES_MODEL | TAKES_DATA | READS_TABLES | RENAMES | WRITES_RESULT;

const command COMMANDS[] = {
    {"fit", "learn a model from data",
     "Searches from many starts for the model with the highest likelihood, prints it, and saves it with -o. "
     "States are named s1, s2, ... in the order of their means, or by --labels. With --kind, or a model of "
     "that sort for --init, the state is continuous. Several columns in --observations each need a --column.",
     "markovia fit prices.csv --column Close --transform log-return --states 3 -o model.json",
     TAKES_DATA | READS_TABLES | FITS | WEIGHS | HAS_JSON | PLOTS, run_fit, run_fit},
    {"score", "how likely the data is",
     "Prints the natural logarithm of the likelihood. An impossible sequence scores minus infinity.",
     "markovia score examples/umbrella.json --observations \"U U N\"",
     INFERS | MAY_STREAM | WEIGHS | HAS_JSON | TRACKS, run_score, run_score},
    {"decode", "the most likely path of states (Viterbi)",
     "Writes the input as CSV with one more column, state; with --plot, that needs -o. From a pipe, each row "
     "is written as soon as its state is certain.",
     "markovia decode model.json prices.csv -o states.csv", INFERS | MAY_STREAM | DECODES | HAS_JSON | PLOTS,
     run_decode, track_decode},
    {"filter", "each state's probability, given the data so far",
     "Writes the input as CSV with the likeliest state and p_NAME for each state. No row uses a later one. "
     "Continuous states have mean_NAME and sd_NAME. From a pipe, each row is written as soon as it has come.",
     "markovia filter model.json prices.csv", INFERS | MAY_STREAM | TRACKS, run_filter, track_filter},
    {"smooth", "each state's probability, given all the data",
     "Writes the input as CSV with the likeliest state and p_NAME for each state. Continuous states have "
     "mean_NAME and sd_NAME.",
     "markovia smooth model.json prices.csv", INFERS | MAY_STREAM | SMOOTHS | TRACKS, run_smooth,
     track_smooth},
    {"paths", "the best few paths, or paths drawn at random",
     "Writes the input as CSV with a column for each path: path_1, path_2, ...",
     "markovia paths examples/umbrella.json --observations \"U U N\" --best 3", INFERS | TRACES | HAS_JSON,
     run_paths},
    {"moves", "how often the data moved from each state to each",
     "Writes CSV: the expected counts, with a row for each state moved from.",
     "markovia moves model.json prices.csv", INFERS | WEIGHS, run_moves},
    {"residuals", "how well each row was foreseen from the rows before it",
     "Writes the input as CSV with log_score, predicted_NAME for each state, and residual_NAME for each "
     "column of numbers. Under the right model, residuals are standard normal. No row uses a later one.",
     "markovia residuals model.json prices.csv", INFERS | TRACKS, run_residuals, track_residuals},
    {"parameters", "each parameter's standard error and interval",
     "Takes a fitted model and the data that it was fitted to. Writes CSV: name, value, standard_error, "
     "lower, upper, standing (estimated, frozen, boundary or unidentified) and the gradient of the "
     "log-likelihood.",
     "markovia parameters model.json prices.csv", INFERS | ASSESSES | WEIGHS | HAS_JSON, run_parameters,
     run_parameters},
    {"forecast", "what comes after the data",
     "Writes CSV: for each step ahead, p_NAME for each state, then each column's mean and interval, or the "
     "probability of each of its symbols.",
     "markovia forecast model.json prices.csv --steps 5", INFERS | FORECASTS | TRACKS, run_forecast,
     track_forecast},
    {"sample", "draw data from a model", "Writes CSV: the model's columns and the state behind each row.",
     "markovia sample model.json --length 100 --seed 1", TAKES_MODEL | READS_TABLES | WRITES_RESULT | SAMPLES,
     run_sample, run_sample},
    {"explain", "work through a short sequence, cell by cell",
     "Prints the forward and Viterbi tables with their arithmetic, as one works them on paper.",
     "markovia explain examples/umbrella.json --observations \"U U N\"", INFERS | EXPLAINS, run_explain},
    {"show", "print a model", "Prints the parameters, with each state's long-run share and mean stay.",
     "markovia show model.json", TAKES_MODEL | WRITES_RESULT | HAS_JSON | SHOWS, run_show, run_show},
    {"report", "draw the data, the model and its checks on one page",
     "Writes one HTML page that needs nothing else: the data coloured by state, state probabilities, each "
     "state's distribution, the transitions, the forecast, residual checks and parameters with intervals.",
     "markovia report model.json prices.csv -o report.html", INFERS | REPORTS | ASSESSES | WEIGHS | TRACKS,
     run_report, track_report},
#ifdef MKV_HAS_TAG
    {"tag train", "learn to tag words from tagged text",
     "INPUT is CoNLL-U, a word and its tag to a line, or a sentence of word/TAG to a line.",
     "markovia tag train train.conllu -o english.model", APPLIES | LEARNS | READS_WORDS | READS_TAGS,
     run_tag_train, .operands = "INPUT"},
    {"tag apply", "tag CoNLL-U or plain text",
     "Writes CoNLL-U with the model's column filled in, and all else as it was. Plain text is first parted "
     "into sentences and words. From a pipe, each sentence is written as soon as it has come.",
     "markovia tag apply english.model story.txt", APPLIES | WRITES_RESULT | READS_WORDS | LABELS,
     run_tag_apply, .operands = "MODEL INPUT"},
    {"tag evaluate", "compare a tagger with tagged text",
     "Prints the share that is right of all words, of unknown words and of sentences, and each tag's "
     "precision and recall.",
     "markovia tag evaluate english.model test.conllu",
     APPLIES | WRITES_RESULT | READS_WORDS | READS_TAGS | HAS_JSON, run_tag_evaluate,
     .operands = "MODEL INPUT"},
#endif
#ifdef MKV_HAS_STRUCTURE
    {"structure train", "learn the secondary structure of proteins",
     "Each row of INPUT has an id, the residues, their states (H, E or C) and an optional mask of 1 and 0.",
     "markovia structure train train.tsv -o structure.model", APPLIES | LEARNS, run_structure_train,
     .operands = "INPUT"},
    {"structure predict", "helix, strand or coil for each residue",
     "PROTEINS is FASTA. Writes FASTA of H, E and C under the same titles, or CSV with --probabilities.",
     "markovia structure predict proteins.fasta", APPLIES | WRITES_RESULT | HAS_BUILT_IN | LABELS,
     run_structure_predict, .operands = "PROTEINS"},
    {"structure evaluate", "compare predictions with known structures",
     "INPUT is as for structure train. Prints Q3, the share of residues that are right, and each state's "
     "precision and recall.",
     "markovia structure evaluate test.tsv", APPLIES | WRITES_RESULT | HAS_BUILT_IN | HAS_JSON,
     run_structure_evaluate, .operands = "INPUT"},
#endif
#ifdef MKV_HAS_GENES
    {"genes", "find the genes of a bacterium or an archaeon",
     "GENOME is FASTA: a whole one or a draft assembly, from which the model is learnt. Writes GFF3.",
     "markovia genes genome.fna --proteins proteins.faa -o genes.gff", APPLIES | FINDS_GENES | WRITES_RESULT,
     run_genes, .operands = "GENOME"},
#endif
#ifdef MKV_HAS_PROFILE
    {"profile build", "make a profile HMM from a protein family's alignment",
     "ALIGNMENT is Stockholm, which may hold many, or aligned FASTA. Writes HMMER3 text.",
     "markovia profile build globins.sto -o globins.hmm", APPLIES | BUILDS_PROFILES | WRITES_RESULT,
     run_profile_build, .operands = "ALIGNMENT"},
    {"profile search", "find the members of protein families",
     "PROFILES is HMMER3 text, and PROTEINS is FASTA, which is read once. Writes hits, domains and "
     "alignments as hmmsearch does, and its options mean the same.",
     "markovia profile search Pfam-A.hmm.gz proteins.faa --cut_ga --domtblout domains.txt",
     APPLIES | SEARCHES | WRITES_RESULT, run_profile_search, .operands = "PROFILES PROTEINS"},
    {"profile align", "align proteins to a profile",
     "PROFILE is HMMER3 text, and PROTEINS is FASTA. Writes Stockholm, with each residue's confidence.",
     "markovia profile align globins.hmm proteins.faa -o aligned.sto",
     APPLIES | ALIGNS_PROTEINS | WRITES_RESULT, run_profile_align, .operands = "PROFILE PROTEINS"},
#endif
#ifdef MKV_HAS_SPEECH
    {"speech train", "learn a recogniser from recordings and transcripts",
     "LIST is a table with the columns audio, text and, if known, speaker. With --lexicon it learns phones, "
     "and otherwise whole words.",
     "markovia speech train train.tsv --lexicon words.dict -o speech.model", APPLIES | TRAINS_SPEECH,
     run_speech_train, .operands = "LIST"},
    {"speech recognize", "write down what was said",
     "LIST is a table with the columns audio and, if known, speaker. Writes a table of audio and text.",
     "markovia speech recognize speech.model call.wav --lm words.arpa", APPLIES | RECOGNISES | WRITES_RESULT,
     run_speech_recognize, .operands = "MODEL LIST|AUDIO..."},
    {"speech align", "find when each word and phone was said",
     "LIST is as for speech train. Writes CTM: each word's recording, channel, start, duration and text.",
     "markovia speech align speech.model list.tsv --textgrid grids", APPLIES | ALIGNS_SPEECH | WRITES_RESULT,
     run_speech_align, .operands = "MODEL LIST"},
    {"speech evaluate", "compare a recogniser with transcripts",
     "LIST is as for speech train. Prints the word error rate.",
     "markovia speech evaluate speech.model test.tsv", APPLIES | RECOGNISES | WRITES_RESULT | HAS_JSON,
     run_speech_evaluate, .operands = "MODEL LIST"},
#endif
#ifdef MKV_HAS_MATCH
    {"match", "match GPS traces to roads",
     "NETWORK is OpenStreetMap (PBF or XML), or a table of edges with id, geometry (WKT), oneway and speed. "
     "TRACE is GPX, or a table with lat, lon and any time. Writes CSV: the input, and each fix's place on "
     "its route.",
     "markovia match city.osm.pbf drive.gpx --route route.csv --map drive.html -o points.csv",
     MATCHES | WRITES_RESULT, run_match, .operands = "NETWORK TRACE"},
#endif
    {},
};
