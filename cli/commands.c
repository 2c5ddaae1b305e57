#include "commands.h"

enum { INFERS = TAKES_MODEL | TAKES_DATA | WRITES_RESULT };

const command COMMANDS[] = {
    {"fit", "learn a model from data",
     "Searches from many starts for the model with the highest likelihood, prints it, and saves it with -o.\n"
     "States are named s1, s2, ... in the order of their means.",
     "markovia fit prices.csv --column Close --transform log-return --states 3 -o model.json",
     TAKES_DATA | FITS | HAS_JSON | PLOTS, run_fit},
    {"score", "how likely the data is",
     "Prints the natural logarithm of the likelihood. An impossible sequence scores minus infinity.",
     "markovia score umbrella.json --observations \"U U N\"", INFERS | HAS_JSON, run_score},
    {"decode", "the most likely path of states (Viterbi)",
     "Writes the input as CSV with one more column, state.",
     "markovia decode model.json prices.csv -o states.csv", INFERS | HAS_JSON | PLOTS, run_decode},
    {"filter", "each state's probability, given the data so far",
     "Writes the input as CSV with the likeliest state and p_NAME for each state. No row uses a later one.",
     "markovia filter model.json prices.csv", INFERS, run_filter},
    {"smooth", "each state's probability, given all the data",
     "Writes the input as CSV with the likeliest state and p_NAME for each state.",
     "markovia smooth model.json prices.csv", INFERS, run_smooth},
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
    {"states", 'k', FITS, POSITIVE_COUNT, AT(states), "K", "the number of hidden states (default 2)"},
    {"column", 'c', FITS, TEXTS, AT(columns), "NAME[:FAMILY]",
     "a column to model; repeat for more. FAMILY is gaussian (the default\n"
     "for numbers), categorical (the default for text), poisson,\nmultinomial, gaussian-mixture or "
     "log-likelihood"},
    {"components", 0, FITS, POSITIVE_COUNT, AT(components), "M",
     "Gaussians in each state of a gaussian-mixture (default 2)"},
    {"covariance", 0, FITS, CHOICE, AT(covariance), "full|diag|spherical|tied",
     "of the Gaussian columns, which are joint (default full)"},
    {"transform", 0, FITS, CHOICE, AT(transform), "log-return|difference|log",
     "apply this to the numbers first, and store it in the model"},
    {"init", 0, FITS, TEXT, AT(init), "MODEL",
     "begin from this model, and keep its columns, states and zeros"},
    {"freeze", 0, FITS, TEXT, AT(freeze), "PARTS",
     "with --init, hold fixed any of: start,transitions,emissions"},
    {"starts", 0, FITS, POSITIVE_COUNT, AT(starts), "N",
     "try exactly N starts (default: chosen from the job's size)"},
    {"max-iterations", 0, FITS, POSITIVE_COUNT, AT(max_iterations), "N", "for any one start (default 5000)"},
    {"tolerance", 0, FITS, POSITIVE_NUMBER, AT(tolerance), "X",
     "stop when the log-likelihood has under X left to gain (default 1e-6)"},
    {"steps", 0, FORECASTS, POSITIVE_COUNT, AT(steps), "N", "how far ahead (default 1)"},
    {"level", 0, FORECASTS, POSITIVE_NUMBER, AT(level), "P",
     "the probability that an interval holds (default 0.95)"},
    {"length", 'n', SAMPLES, POSITIVE_COUNT, AT(length), "N", "how many steps (default 100)"},
    {"seed", 0, FITS | SAMPLES, COUNT, AT(seed), "N", "for the random numbers (default 0)"},
    {"observations", 0, TAKES_DATA, TEXT, AT(observations), "TEXT",
     "typed data in place of a file: \"U U N\", or \"1.5,2 NA,3\"\nfor two columns, which fit needs to be "
     "named by --column"},
    {"sequence", 0, TAKES_DATA, TEXT, AT(sequence), "COLUMN",
     "rows with the same value here form one sequence"},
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
                      .steps = 1,
                      .level = 0.95,
                      .length = 100};
}
