/* Three stages, each of which fills its buffer from the one before: the file, zlib and iconv. */
#include "source.h"

#include "foreign.h"

#include <fcntl.h>
#include <iconv.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utf8proc.h>
#include <zlib.h>

constexpr int BLOCK = 1 << 16;
constexpr int LONGEST_CHARACTER = 4;
constexpr int LONG_LINE = 4096;

constexpr double PATIENCE_SECONDS = 0.2;

/* What lies from `start` to `end` is not yet used. */
typedef struct {
    char *bytes;
    size_t start, end, capacity;
} buffer;

struct mkv_source {
    char *name, *encoding;
    int descriptor;
    off_t offset; /* negative for a pipe */
    double seconds_waited;
    buffer raw, unzipped, text;
    z_stream zip;
    iconv_t converter;
    bool is_zipped, is_in_member, converts;
    bool is_always_utf8; /* so no error may suggest another encoding */
    bool is_at_end, keeps_text, splits_lines;
    bool follows_return; /* so a line feed ends nothing */
    size_t n_lines;
    mkv_status status;
    mkv_error *error;
};

/* Writes up to BLOCK bytes, and none only at the end or on a failure. */
typedef size_t stage(mkv_source *source, char *out);

static bool top_up(mkv_source *source, buffer *filled, stage *produce) {
    if (filled->bytes && filled->start > 0 && !(filled == &source->text && source->keeps_text)) {
        memmove(filled->bytes, filled->bytes + filled->start, filled->end - filled->start);
        filled->end -= filled->start;
        filled->start = 0;
    }
    if (!mkv_reserve(&filled->bytes, &filled->capacity, filled->end + BLOCK + 1, 1) || !filled->bytes) {
        source->status = mkv_io_no_memory(source->error);
        return false;
    }
    size_t count = produce(source, filled->bytes + filled->end);
    filled->end += count;
    filled->bytes[filled->end] = '\0';
    return count > 0;
}

static size_t read_file(mkv_source *source, char *out) {
    ssize_t count;
    do
        count = source->offset < 0 ? read(source->descriptor, out, BLOCK)
                                   : pread(source->descriptor, out, BLOCK, source->offset);
    while (count < 0 && errno == EINTR);
    source->offset += source->offset < 0 || count < 0 ? 0 : count;
    if (count < 0)
        source->status = mkv_io_failed(source->name, "read", source->error);
    return count > 0 ? (size_t)count : 0;
}

static size_t refuse_zip(mkv_source *source, int code) {
    if (!source->status && code == Z_MEM_ERROR)
        source->status = mkv_io_no_memory(source->error);
    if (!source->status)
        source->status = mkv_fail(source->error, MKV_FILE_ERROR, "%s: the gzip data is %s", source->name,
                                  code == Z_BUF_ERROR ? "cut off" : "damaged");
    return 0;
}

/* gzread would wait for a full buffer, which a live pipe may take hours to give. */
static size_t inflate_some(mkv_source *source, char *out) {
    buffer *raw = &source->raw;
    z_stream *zip = &source->zip;
    zip->next_out = (Bytef *)out;
    for (zip->avail_out = BLOCK; zip->avail_out == BLOCK;) {
        zip->next_in = (Bytef *)raw->bytes + raw->start;
        zip->avail_in = (uInt)(raw->end - raw->start);
        source->is_in_member |= zip->avail_in > 0;
        int code = inflate(zip, Z_NO_FLUSH);
        raw->start = raw->end - zip->avail_in;
        if (code == Z_STREAM_END) {
            source->is_in_member = false;
            inflateReset(zip);
        } else if (code == Z_BUF_ERROR && !top_up(source, raw, read_file)) {
            return source->is_in_member ? refuse_zip(source, code) : 0;
        } else if (code != Z_OK && code != Z_BUF_ERROR) {
            return refuse_zip(source, code);
        }
    }
    return BLOCK - zip->avail_out;
}

static size_t unzip(mkv_source *source, char *out) {
    buffer *raw = &source->raw;
    if (source->is_zipped)
        return inflate_some(source, out);
    size_t count = raw->end - raw->start;
    memcpy(out, raw->bytes + raw->start, count);
    raw->start = raw->end;
    return count > 0 ? count : read_file(source, out);
}

/* What iconv refuses becomes a byte that no UTF-8 has, so that the error gets its line. */
static size_t convert(mkv_source *source, char *out) {
    buffer *coded = &source->unzipped;
    if (!source->converts)
        return unzip(source, out);
    for (bool has_bytes = coded->bytes != nullptr; has_bytes || top_up(source, coded, unzip);
         has_bytes = false) {
        char *in = coded->bytes + coded->start, *next = out;
        size_t left = coded->end - coded->start, room = BLOCK;
        bool is_stuck =
            left > 0 && iconv(source->converter, &in, &left, &next, &room) == (size_t)-1 && errno == EILSEQ;
        coded->start = coded->end - left;
        if (next > out)
            return (size_t)(next - out);
        if (is_stuck)
            break;
    }
    char *next = out;
    if (coded->start < coded->end)
        *next++ = '\xff';
    else
        iconv(source->converter, nullptr, nullptr, &next, &(size_t){BLOCK});
    return source->status ? 0 : (size_t)(next - out);
}

static bool read_on(mkv_source *source) {
    source->is_at_end = source->is_at_end || !top_up(source, &source->text, convert);
    return !source->is_at_end;
}

static mkv_status refuse_foreign(const mkv_source *source, const buffer *start) {
    const char *format = mkv_foreign_format((mkv_span){start->bytes, start->end});
    return format ? mkv_fail(source->error, MKV_BAD_DATA, "%s: %sthis is %s", source->name,
                             source->is_zipped ? "once unzipped, " : "", format)
                  : MKV_OK;
}

static mkv_status begin(mkv_source *source, const char *path) {
    source->descriptor = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (source->descriptor < 0)
        return mkv_io_failed(source->name, "open", source->error);
    struct stat about;
    source->offset = fstat(source->descriptor, &about) == 0 && S_ISREG(about.st_mode)
                         ? lseek(source->descriptor, 0, SEEK_CUR)
                         : -1;
    if (source->encoding) {
        source->converter = iconv_open("UTF-8", source->encoding);
        source->converts = (intptr_t)source->converter != -1;
        if (!source->converts)
            return mkv_fail(source->error, MKV_BAD_ARGUMENT,
                            "iconv knows no encoding \"%s\" (iconv -l lists them)", source->encoding);
    }
    source->is_at_end = !top_up(source, &source->raw, read_file);
    if (source->status)
        return source->status;
    if (refuse_foreign(source, &source->raw))
        return MKV_BAD_DATA;
    source->is_zipped = *source->raw.bytes == '\x1f';
    if ((source->is_zipped && inflateInit2(&source->zip, MAX_WBITS + 16) != Z_OK) ||
        !mkv_reserve(&source->text.bytes, &source->text.capacity, BLOCK + 1, 1))
        return mkv_io_no_memory(source->error);
    *source->text.bytes = '\0';
    return source->is_zipped && read_on(source) ? refuse_foreign(source, &source->text) : source->status;
}

mkv_status mkv_source_open(const char *path, const char *encoding, mkv_source **source, mkv_error *error) {
    if (!(*source = malloc(sizeof **source)))
        return mkv_io_no_memory(error);
    **source = (mkv_source){strdup(mkv_path_name(path)), encoding ? strdup(encoding) : nullptr,
                            .descriptor = -1, .keeps_text = true, .error = error};
    mkv_status status = (*source)->name && (!encoding || (*source)->encoding) ? begin(*source, path)
                                                                              : mkv_io_no_memory(error);
    if (status) {
        mkv_source_close(*source);
        *source = nullptr;
    }
    return status;
}

mkv_status mkv_source_open_utf8(const char *path, mkv_source **source, mkv_error *error) {
    mkv_status status = mkv_source_open(path, nullptr, source, error);
    if (!status)
        (*source)->is_always_utf8 = true;
    return status;
}

void mkv_source_close(mkv_source *source) {
    if (!source)
        return;
    if (source->descriptor >= 0)
        close(source->descriptor);
    if (source->converts)
        iconv_close(source->converter);
    inflateEnd(&source->zip);
    free(source->raw.bytes);
    free(source->unzipped.bytes);
    free(source->text.bytes);
    free(source->encoding);
    free(source->name);
    free(source);
}

/* No encoding of text has a long run of zero bytes. */
static mkv_status refuse_text(const mkv_source *source) {
    static const char zeros[8] = {};
    const buffer *text = &source->text;
    size_t line = source->n_lines + 1;
    if (memmem(text->bytes + text->start, text->end - text->start, zeros, sizeof zeros))
        return mkv_fail(source->error, MKV_BAD_DATA, "%s:%zu: this is binary data, not text", source->name,
                        line);
    return mkv_fail(source->error, MKV_BAD_DATA, "%s:%zu: this is not %s text (save the file as UTF-8%s)",
                    source->name, line, source->encoding ? source->encoding : "UTF-8",
                    source->is_always_utf8
                        ? ""
                        : ", or have iconv convert it with --encoding, such as windows-1252 or utf-16");
}

/* Eight bytes at a time, up to one that is not ASCII or may end a line. */
static const char *pass_ascii(const char *at, const char *end) {
    for (uint64_t word; end - at >= 8; at += 8) {
        memcpy(&word, at, sizeof word);
        uint64_t stops = (word & MKV_EACH_BYTE * 0x80) | mkv_bytes_equal(word, '\n') |
                         mkv_bytes_equal(word, '\r') | mkv_bytes_equal(word, 0);
        if (stops)
            return at + __builtin_ctzll(stops) / 8;
    }
    while ((unsigned char)(*at - ' ') < 0x80 - ' ')
        at++;
    return at;
}

/* Goes over whole characters, up to an ending, the end of the buffer or something that is not text. */
static const char *pass_text(const char *at, const char *end) {
    for (utf8proc_ssize_t size = 0;; at += size) {
        at = pass_ascii(at, end);
        if (*at == '\n' || *at == '\r' || *at == '\0' ||
            (size = utf8proc_iterate((const uint8_t *)at, end - at, &(int32_t){})) < 0)
            return at;
    }
}

/* Returns the length of the line that begins the unused text, and reads on until it is all there. */
static size_t measure_line(mkv_source *source) {
    const buffer *text = &source->text;
    for (size_t length = 0;;) {
        const char *start = text->bytes + text->start, *end = text->bytes + text->end,
                   *stop = pass_text(start + length, end);
        length = (size_t)(stop - start);
        if (length > MKV_LONGEST_LINE)
            source->status =
                mkv_fail(source->error, MKV_BAD_DATA, "%s:%zu: the line is longer than the limit of %d MiB",
                         source->name, source->n_lines + 1, MKV_LONGEST_LINE >> 20);
        if (source->status || *stop == '\n' || *stop == '\r' || (source->splits_lines && length >= BLOCK))
            return length;
        bool is_cut = end - stop < LONGEST_CHARACTER && !memchr(stop, '\n', (size_t)(end - stop));
        if (is_cut && read_on(source))
            continue;
        if (!source->status && text->start + length < text->end)
            source->status = refuse_text(source);
        return length;
    }
}

bool mkv_source_next(mkv_source *source, mkv_line *line) {
    static const char mark[] = "\xef\xbb\xbf";
    buffer *text = &source->text;
    if (source->follows_return && (text->start < text->end || read_on(source)))
        text->start += text->bytes[text->start] == '\n';
    source->follows_return = false;
    size_t length = source->status ? 0 : measure_line(source);
    if (source->status || text->start == text->end)
        return false;
    *line = (mkv_line){text->bytes + text->start, length, source->n_lines + 1};
    char ending = line->text[length];
    bool has_ended = line->has_ending = ending == '\n' || ending == '\r';
    source->follows_return = ending == '\r';
    source->n_lines += has_ended;
    text->start += length + has_ended;
    if (*line->text == *mark && strncmp(line->text, mark, sizeof mark - 1) == 0) {
        line->text += sizeof mark - 1;
        line->length -= sizeof mark - 1;
    }
    return true;
}

mkv_span mkv_source_peek(mkv_source *source, size_t count) {
    const buffer *text = &source->text;
    while (!source->status && text->end - text->start < count && read_on(source))
        continue;
    size_t held = source->status ? 0 : text->end - text->start;
    return (mkv_span){text->bytes + text->start, held < count ? held : count};
}

mkv_span mkv_source_take(mkv_source *source, size_t count) {
    source->keeps_text = false;
    mkv_span bytes = mkv_source_peek(source, count);
    source->text.start += bytes.length;
    return bytes;
}

const char *mkv_source_name(const mkv_source *source) {
    return source->name;
}

void mkv_source_report_to(mkv_source *source, mkv_error *error) {
    source->error = error;
}

mkv_status mkv_source_status(const mkv_source *source) {
    return source->status;
}

bool mkv_source_is_pipe(const mkv_source *source) {
    return source->offset < 0;
}

double mkv_source_share_read(const mkv_source *source) {
    struct stat about;
    return source->offset > 0 && fstat(source->descriptor, &about) == 0 && about.st_size >= source->offset
               ? (double)source->offset / (double)about.st_size
               : 0;
}

static bool has_line(const mkv_source *source) {
    const buffer *text = &source->text;
    const char *start = text->bytes + text->start;
    return text->end - text->start > LONG_LINE ||
           strpbrk(start + (source->follows_return && *start == '\n'), "\r\n");
}

bool mkv_source_is_live(const mkv_source *source) {
    return source->seconds_waited >= PATIENCE_SECONDS;
}

static bool has_bytes_soon(mkv_source *source) {
    struct pollfd input = {source->descriptor, POLLIN};
    bool has_bytes = source->raw.start < source->raw.end || poll(&input, 1, 0) != 0;
    if (has_bytes || mkv_source_is_live(source))
        return has_bytes;
    double began = mkv_seconds_now();
    has_bytes = poll(&input, 1, 1 + (int)(1000 * (PATIENCE_SECONDS - source->seconds_waited))) != 0;
    source->seconds_waited += mkv_seconds_now() - began;
    return has_bytes;
}

bool mkv_source_is_idle(mkv_source *source) {
    while (!source->is_at_end && !source->status && !has_line(source)) {
        if (!has_bytes_soon(source))
            return true;
        read_on(source);
    }
    return false;
}

void mkv_source_rewind(mkv_source *source, bool is_last_time) {
    source->text.start = source->n_lines = 0;
    source->follows_return = false;
    source->keeps_text = !is_last_time;
}

void mkv_source_split_lines(mkv_source *source, bool splits) {
    source->splits_lines = splits;
}
