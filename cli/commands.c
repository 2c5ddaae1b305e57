#include "commands.h"

enum { INFERS = TAKES_MODEL | TAKES_DATA | WRITES_RESULT };

const command COMMANDS[] = {
    {"fit", "learn a model from data",
     "Searches from many starts for the model with the highest likelihood, prints it, and saves it with -o.\n"
     "States are named s1, s2, ... in the order of their means, or by --labels.",
     "markovia fit prices.csv --column Close --transform log-return --states 3 -o model.json",
     TAKES_DATA | FITS | WEIGHS | HAS_JSON | PLOTS, run_fit},
    {"score", "how likely the data is",
     "Prints the natural logarithm of the likelihood. An impossible sequence scores minus infinity.",
     "markovia score umbrella.json --observations \"U U N\"", INFERS | WEIGHS | HAS_JSON, run_score},
    {"decode", "the most likely path of states (Viterbi)",
     "Writes the input as CSV with one more column, state.",
     "markovia decode model.json prices.csv -o states.csv", INFERS | HAS_JSON | PLOTS, run_decode},
    {"filter", "each state's probability, given the data so far",
     "Writes the input as CSV with the likeliest state and p_NAME for each state. No row uses a later one.",
     "markovia filter model.json prices.csv", INFERS, run_filter},
    {"smooth", "each state's probability, given all the data",
     "Writes the input as CSV with the likeliest state and p_NAME for each state.",
     "markovia smooth model.json prices.csv", INFERS, run_smooth},
    {"paths", "the best few paths, or paths drawn at random",
     "Writes the input as CSV with a column for each path: path_1, path_2, ...",
     "markovia paths umbrella.json --observations \"U U N\" --best 3", INFERS | TRACES | HAS_JSON, run_paths},
    {"moves", "how often the data moved from each state to each",
     "Writes CSV: the expected counts, with a row for each state moved from.",
     "markovia moves model.json prices.csv", INFERS | WEIGHS, run_moves},
    {"residuals", "how well each row was foreseen from the rows before it",
     "Writes the input as CSV with log_score, predicted_NAME for each state, and residual_NAME for each "
     "column of\n"
     "numbers. Under the right model, residuals are standard normal. No row uses a later one.",
     "markovia residuals model.json prices.csv", INFERS, run_residuals},
    {"parameters", "each parameter's standard error and interval",
     "Takes a fitted model and the data that it was fitted to. Writes CSV: name, value, standard_error, "
     "lower,\n"
     "upper, standing (estimated, frozen, boundary or unidentified) and the gradient of the log-likelihood.",
     "markovia parameters model.json prices.csv", INFERS | ASSESSES | WEIGHS | HAS_JSON, run_parameters},
    {"forecast", "what comes after the data",
     "Writes CSV: for each step ahead, p_NAME for each state, then each column's mean and interval, or the\n"
     "probability of each of its symbols.",
     "markovia forecast model.json prices.csv --steps 5", INFERS | FORECASTS, run_forecast},
    {"sample", "draw data from a model", "Writes CSV: the model's columns and the state behind each row.",
     "markovia sample model.json --length 100 --seed 1", TAKES_MODEL | WRITES_RESULT | SAMPLES, run_sample},
    {"explain", "work through a short sequence, cell by cell",
     "Prints the forward and Viterbi tables with their arithmetic, as one works them on paper.",
     "markovia explain umbrella.json --observations \"U U N\"", INFERS, run_explain},
    {"show", "print a model", "Prints the parameters, with each state's long-run share and mean stay.",
     "markovia show model.json", TAKES_MODEL | WRITES_RESULT | HAS_JSON, run_show},
    {0},
};

#define AT(field) offsetof(settings, field)

const option OPTIONS[] = {
    {"states", 'k', FITS, TEXT, AT(states), "K|A..B",
     "the number of hidden states (default 2), or a range from which\nthe lowest BIC chooses"},
    {"column", 'c', FITS, TEXTS, AT(columns), "NAME[:FAMILY]",
     "a column to model; repeat for more. FAMILY is gaussian (the default\n"
     "for numbers), categorical (for text), gaussian-mixture, regression,\n"
     "student-t, gamma, log-normal, exponential, beta, von-mises, poisson,\n"
     "negative-binomial, bernoulli, binomial, multinomial, log-likelihood,\n"
     "or a zero-inflated one such as zero-inflated-gamma"},
    {"covariate", 0, FITS, TEXTS, AT(covariates), "COLUMN",
     "make the Gaussian columns a regression on this; repeat for more"},
    {"lags", 0, FITS, COUNT, AT(lags), "P", "and on their own last P values"},
    {"trials", 0, FITS, TEXT, AT(trials), "N|COLUMN", "of a binomial column"},
    {"components", 0, FITS, POSITIVE_COUNT, AT(components), "M",
     "Gaussians in each state of a gaussian-mixture (default 2)"},
    {"covariance", 0, FITS, CHOICE, AT(covariance), "full|diag|spherical|tied",
     "of the Gaussian columns, which are joint (default full)"},
    {"transform", 0, FITS, CHOICE, AT(transform), "log-return|difference|log",
     "apply this to the numbers first, and store it in the model"},
    {"start", 0, FITS, CHOICE, AT(start), "free|stationary",
     "fit the start, or tie it to the transitions' long-run shares"},
    {"topology", 0, FITS, CHOICE, AT(topology), "all|left-to-right",
     "the moves that are possible (default all)"},
    {"end", 0, FITS, FLAG, AT(end), NULL, "also model where sequences stop"},
    {"transition-covariate", 0, FITS, TEXTS, AT(transition_covariates), "COLUMN",
     "its value on a row drives the move to the next; repeat for more"},
    {"transition-columns", 0, FITS, TEXT_LIST, AT(transition_columns), "A,B,...",
     "K x K columns that hold each row's transitions, row by row"},
    {"durations", 0, FITS, CHOICE, AT(durations), "negative-binomial|poisson|table",
     "model the length of each stay (a semi-Markov model)"},
    {"longest-stay", 0, FITS, POSITIVE_COUNT, AT(longest_stay), "N",
     "with --durations (default: as long as the data needs)"},
    {"pseudocount", 0, FITS, NUMBER, AT(pseudocount), "X",
     "add X made-up counts to every possible outcome and move"},
    {"sticky", 0, FITS, NUMBER, AT(sticky), "X", "add X to each state's moves to itself"},
    {"viterbi", 0, FITS, FLAG, AT(viterbi), NULL, "learn from the best path alone"},
    {"init", 0, FITS, TEXT, AT(init), "MODEL",
     "begin from this model, and keep its columns, states and zeros.\nAny numbers that it leaves out are "
     "searched for"},
    {"freeze", 0, FITS | ASSESSES, TEXT_LIST, AT(freeze), "NAMES",
     "what the fit holds as --init gave it: start, transitions, emissions,\na field such as means, or "
     "entries such as transitions[s1][s2]"},
    {"errors", 0, FITS, FLAG, AT(errors), NULL, "add each parameter's standard error and interval"},
    {"starts", 0, FITS, POSITIVE_COUNT, AT(starts), "N",
     "try exactly N starts (default: chosen from the job's size)"},
    {"max-iterations", 0, FITS, POSITIVE_COUNT, AT(max_iterations), "N", "for any one start (default 5000)"},
    {"tolerance", 0, FITS, POSITIVE_NUMBER, AT(tolerance), "X",
     "stop when the log-likelihood has under X left to gain (default 1e-6)"},
    {"steps", 0, FORECASTS, POSITIVE_COUNT, AT(steps), "N",
     "how far ahead (default 1, or as far as --future goes)"},
    {"future", 0, FORECASTS, TEXT, AT(future), "FILE", "a table of the covariates at the steps ahead"},
    {"best", 0, TRACES, POSITIVE_COUNT, AT(best), "K", "the K most likely paths"},
    {"draws", 0, TRACES, POSITIVE_COUNT, AT(draws), "N", "or N paths drawn from the posterior"},
    {"level", 0, FORECASTS | ASSESSES | FITS, POSITIVE_NUMBER, AT(level), "P",
     "the probability that an interval holds (default 0.95)"},
    {"length", 'n', SAMPLES, POSITIVE_COUNT, AT(length), "N", "how many steps (default 100)"},
    {"covariates", 0, SAMPLES, TEXT, AT(covariates_path), "FILE",
     "or a row for each row of this table of covariates"},
    {"seed", 0, FITS | SAMPLES | TRACES, COUNT, AT(seed), "N", "for the random numbers (default 0)"},
    {"observations", 0, TAKES_DATA, TEXT, AT(observations), "TEXT",
     "typed data in place of a file: \"U U N\", or \"1.5,2 NA,3\"\nfor two columns, which fit needs to be "
     "named by --column"},
    {"sequence", 0, TAKES_DATA, TEXT, AT(sequence), "COLUMN",
     "rows with the same value here form one sequence"},
    {"labels", 0, TAKES_DATA, TEXT, AT(labels), "COLUMN", "known states; an empty cell is unknown"},
    {"weights", 0, WEIGHS, TEXT, AT(weights), "COLUMN", "how many times each sequence counts"},
    {"empty-lines", 0, TAKES_DATA, CHOICE, AT(empty_lines), "missing|skip",
     "what they mean in a file of one column"},
    {"output", 'o', FITS, TEXT, AT(output), "MODEL", "save the model here"},
    {"output", 'o', WRITES_RESULT, TEXT, AT(output), "FILE", "write here, not to standard output"},
    {"json", 0, HAS_JSON, FLAG, AT(json), NULL, "write the result as JSON"},
    {"plot", 0, PLOTS, FLAG, AT(plot), NULL, "draw the data and its states in the terminal"},
    {"threads", 0, TAKES_DATA, POSITIVE_COUNT, AT(threads), "N",
     "use at most N (default: all cores; results are the same)"},
    {"help", 'h', ANY, FLAG, AT(help), NULL, "print this help"},
    {0},
};

settings default_settings(void) {
    mkv_fit_options fit = mkv_default_fit_options();
    return (settings){.max_iterations = fit.max_iterations,
                      .tolerance = fit.tolerance,
                      .seed = (size_t)fit.seed,
                      .level = 0.95};
}
