/* The commands and their options. These two tables drive parsing, help, the man page and completion. */
#ifndef MKV_CLI_COMMANDS_H
#define MKV_CLI_COMMANDS_H

#include "cli.h"

/* What a command takes. An option belongs to the commands that have its trait. */
typedef enum : uint64_t {
    NO_TRAITS = 0,
    TAKES_MODEL = 1 << 0,
    TAKES_DATA = 1 << 1,
    WRITES_RESULT = 1 << 2,
    FITS = 1 << 3,
    FORECASTS = 1 << 4,
    SAMPLES = 1 << 5,
    HAS_JSON = 1 << 6,
    PLOTS = 1 << 7,
    TRACES = 1 << 8,
    ASSESSES = 1 << 9,
    WEIGHS = 1 << 10,
    READS_TABLES = 1 << 11,
    EXPLAINS = 1 << 12,
    SHOWS = 1 << 13,
    MAY_STREAM = 1 << 14, /* and so reads the data itself */
    DECODES = 1 << 15,
    SMOOTHS = 1 << 16,
    TRACKS = 1 << 17,
    REPORTS = 1 << 18,
    /* No command has these two. An option that does suits only such states. */
    DISCRETE = 1 << 19,
    CONTINUOUS = 1 << 20,
    /* An application reads its own model and input. */
    APPLIES = 1 << 21,
    LEARNS = 1 << 22,
    LABELS = 1 << 23,
    READS_WORDS = 1 << 24,
    READS_TAGS = 1 << 25,
    HAS_BUILT_IN = 1 << 26,
    MATCHES = 1 << 27,
    FINDS_GENES = 1 << 28,
    BUILDS_PROFILES = 1 << 29,
    SEARCHES = 1 << 30,
    ALIGNS_PROTEINS = 1ULL << 31,
    TRAINS_SPEECH = 1ULL << 32,
    RECOGNISES = 1ULL << 33,
    ALIGNS_SPEECH = 1ULL << 34,
    RENAMES = 1ULL << 35,
    SPEECH = TRAINS_SPEECH | RECOGNISES | ALIGNS_SPEECH,
    ANY = UINT64_MAX ^ (DISCRETE | CONTINUOUS)
} trait;

typedef struct {
    const char *name; /* an application's may be two words */
    const char *summary, *details, *example;
    trait traits;
    mkv_status (*run)(job *run), (*run_continuous)(job *run); /* the second may be nullptr */
    const char *operands;                                     /* an application's input, after any model */
} command;

/* TEXTS may be repeated. So may a TEXT_LIST, which commas part too. A NUMBERED_CHOICE is stored as its
 * place among the values, from 1. */
typedef enum {
    FLAG,
    TEXT,
    TEXTS,
    TEXT_LIST,
    CHOICE,
    NUMBERED_CHOICE,
    COUNT,
    POSITIVE_COUNT,
    NUMBER,
    POSITIVE_NUMBER,
    SIGNED_NUMBER,
    SIZE
} option_kind;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that the table reads best */
typedef struct {
    const char *name;
    char letter;
    trait traits;
    option_kind kind;
    size_t offset;        /* in the settings */
    const char *argument; /* for a choice, its values joined by | */
    const char *help;
} option;

/* Each ends with an entry that has no name. */
extern const command COMMANDS[];
extern const option OPTIONS[];

settings default_settings();

/* `arguments` begins with the command's name. */
mkv_status parse_arguments(job *run, const command *chosen, int n_arguments, char **arguments);

/* Refuses an output whose name promises another format than it would get. */
mkv_status check_endings(job *run, const command *chosen);

/* What the help and the manual share. */
extern const char ABOUT_DATA[];
const char *operands_of(const command *chosen);

static inline bool takes_option(const command *chosen, const option *about) {
    return about->traits & chosen->traits;
}

static inline bool is_for_reading(const option *about) {
    return about->traits != ANY && (about->traits & READS_TABLES);
}

void print_manual(FILE *out);
bool print_completion(const char *shell, FILE *out); /* false if it knows no such shell */
void print_overview(FILE *out);
void print_help(const command *chosen, FILE *out);

#endif
