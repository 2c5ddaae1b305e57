#include "page.h"

#include <ctype.h>
#include <math.h>

/* The first colours are Okabe and Ito's, and the rest Paul Tol's. Each has a value for light pages and for
 * dark. */
static const char *const COLOURS[MOST_COLOURS + 1][2] = {
    {"#0072b2", "#4aa8e8"}, {"#e08a00", "#f0a830"}, {"#009e73", "#2cc59b"}, {"#cc79a7", "#e596c1"},
    {"#56b4e9", "#b5e3ff"}, {"#c44e00", "#f2703a"}, {"#332288", "#9a8cf0"}, {"#999933", "#f0e442"},
    {"#882255", "#c9527f"}, {"#117733", "#7fc97f"}, {"#aa4499", "#d879e0"}, {"#44aa99", "#99ddcc"},
    {"#8a9099", "#8a9099"}};

static const char STYLE[] =
    ":root{color-scheme:light "
    "dark;--paper:#fff;--ink:#1c2128;--soft:#57606a;--rule:#dde1e6;--faint:#aeb5bd}\n"
    "@media(prefers-color-scheme:dark){:root{--paper:#14171c;--ink:#e6e9ee;--soft:#a2abb6;--rule:#2f353d;"
    "--faint:#5b646f}}\n"
    "body{background:var(--paper);color:var(--ink);font:15px/1.5 system-ui,sans-serif;max-width:960px;"
    "margin:2em auto;padding:0 1em;overflow-wrap:anywhere}\n"
    "h1{font-size:1.6em;margin:0}h2{font-size:1.2em;margin:0}h3{font-size:1em;margin:1em 0 .2em}\n"
    "section{margin-top:1.6em;padding-top:1em;border-top:1px solid var(--rule)}\n"
    "p{margin:.2em 0 .7em;color:var(--soft)}p.warning{color:var(--ink);border-left:3px solid var(--c1);"
    "padding-left:.7em}\n"
    ".scroll{overflow-x:auto;margin-bottom:.5em}.scroll>svg.wide{width:100%;min-width:680px}\n"
    ".panels{display:grid;grid-template-columns:repeat(auto-fill,minmax(280px,1fr));gap:.4em 1.4em}\n"
    ".pair{display:flex;flex-wrap:wrap;gap:1em 2em;align-items:center}.pair>svg{flex:1 1 "
    "420px;max-width:600px}\n"
    "figure{margin:0}figcaption{font-size:.9em;white-space:nowrap;overflow:hidden;"
    "text-overflow:ellipsis}svg{display:block}\n"
    "svg.key{display:inline;width:.9em;height:.9em;margin-right:.35em;vertical-align:-.08em}\n"
    "text{fill:var(--soft);font-size:12px;unicode-bidi:isolate}text.strong{fill:var(--ink);font-weight:600}\n"
    ".halo{paint-order:stroke;stroke:var(--paper);stroke-width:9px;stroke-linejoin:round}\n"
    ".line{fill:none;stroke:currentColor;stroke-linejoin:round}.fill{fill:currentColor}\n"
    ".wash{fill:currentColor;opacity:.55}.tint{fill:currentColor;opacity:.18}.thick{stroke-width:2}\n"
    ".rule{color:var(--rule)}.faint{color:var(--faint)}.ink{color:var(--ink)}.dashed{stroke-dasharray:4 3}\n"
    "table{border-collapse:collapse;font-variant-numeric:tabular-nums;font-size:.93em;overflow-wrap:normal}\n"
    "th,td{padding:.2em .8em;text-align:right;border-bottom:1px solid var(--rule)}\n"
    "thead th{color:var(--soft)}th{font-weight:500}tr>:first-child{text-align:left;padding-left:0}\n";

void begin_page(job *run, const char *title) {
    FILE *out = run->out;
    fprintf(out,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none';style-src "
            "'unsafe-inline'\">\n"
            "<title>%s</title>\n<style>\n%s",
            escaped(run, title), STYLE);
    for (size_t is_dark = 0; is_dark < 2; is_dark++) {
        fputs(is_dark ? "@media(prefers-color-scheme:dark){:root{" : ":root{", out);
        for (size_t colour = 0; colour <= MOST_COLOURS; colour++)
            fprintf(out, "--c%zu:%s;", colour, COLOURS[colour][is_dark]);
        fputs(is_dark ? "}}\n" : "}\n", out);
    }
    for (size_t colour = 0; colour <= MOST_COLOURS; colour++)
        fprintf(out, ".c%zu{color:var(--c%zu)}", colour, colour);
    fprintf(out, "\n</style>\n<h1>%s</h1>\n", escaped(run, title));
}

void end_page(job *run) {
    fputs("<section><p>Made by markovia " MKV_VERSION ".</p></section>\n</html>\n", run->out);
}

const char *clipped(job *run, const char *text, size_t width) {
    size_t length = 0;
    text = printable(run, text);
    for (size_t n_characters = 0; text[length]; length++)
        if ((text[length] & 0xc0) != 0x80 && n_characters++ == width)
            break;
    char *markup = allocate(run, length + 1, sizeof "&quot;"), *end = markup;
    for (const char *c = text; c < text + length; c++) {
        const char *special = strchr("&<>\"'", *c);
        if (special)
            end += sprintf(end, "&#%d;", *c);
        else
            *end++ = *c;
    }
    stpcpy(end, text[length] ? "…" : "");
    return markup;
}

/* The font is the reader's, so these are the widths of a wide one. */
const char *fitted(job *run, const char *text, double width) {
    size_t n_characters = 0, n_before_dots = 0;
    for (const char *c = text; *c && width >= 0; c++) {
        if ((*c & 0xc0) == 0x80)
            continue;
        width -= (*c & 0xe0) == 0xe0 ? 12.5 : islower((unsigned char)*c) || *c == ' ' ? 7 : 8.7;
        n_characters++;
        n_before_dots += width >= 10;
    }
    return clipped(run, text, width >= 0 ? n_characters : n_before_dots + (n_before_dots == 0));
}

const char *escaped(job *run, const char *text) {
    return clipped(run, text, SIZE_MAX);
}

void begin_section(job *run, const char *heading, const char *explanation) {
    fprintf(run->out, "<section>\n<h2>%s</h2>\n<p>%s</p>\n", heading, explanation);
}

void end_section(job *run) {
    fputs("</section>\n", run->out);
}

const char *count_text(job *run, size_t count) {
    return count < 1000 ? formatted(run, "%zu", count)
                        : formatted(run, "%s,%03zu", count_text(run, count / 1000), count % 1000);
}

/* It never rounds to nothing or to all. */
const char *percent_text(job *run, double probability) {
    double percent = 100 * probability, margin = fmin(percent, 100 - percent);
    if (margin > 0 && margin < 0.01)
        return percent < 50 ? "&#60;0.01%" : "&#62;99.99%";
    return formatted(run, "%.*f%%", margin <= 0 || margin >= 9.95 ? 0 : margin >= 0.995 ? 1 : 2, percent);
}

static const char *shape_of(size_t colour) {
    static const char *const shapes[] = {"m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
                                         "m0-4 3.8 6.5h-7.6z",
                                         "m-2.7-2.7h5.4v5.4h-5.4z",
                                         "m0-4 4 4-4 4-4-4z",
                                         "m0 4 3.8-6.5h-7.6z",
                                         "m-1.2-3.8h2.4v2.6h2.6v2.4h-2.6v2.6h-2.4v-2.6h-2.6v-2.4h2.6z"};
    return shapes[colour % (sizeof shapes / sizeof *shapes)];
}

void add_mark(FILE *out, size_t colour, double x, double y) {
    fprintf(out, "M%.1f %.1f%s", x, y, shape_of(colour));
}

const char *state_label(job *run, size_t colour, const char *name) {
    return formatted(run,
                     "<svg class=\"key c%zu\" viewBox=\"-4.5 -4.5 9 9\" aria-hidden=\"true\">"
                     "<path class=\"fill\" d=\"M0 0%s\"/></svg><bdi>%s</bdi>",
                     colour, shape_of(colour), clipped(run, name, 60));
}

const char *file_title(const char *path) {
    if (!path || strcmp(path, "-") == 0)
        return path ? "standard input" : "the observations";
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}
