/* A journal file is a title and then entries, each with a checksum. It only grows, so whatever a kill leaves
 * of the last entry is simply written over. It is locked against another fit with the same output. */
#include "common.h"

#include <markovia/journal.h>

#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

static const char TITLE[] = "markovia journal " MKV_VERSION "\n";

constexpr int TITLE_STEM = sizeof "markovia journal";
constexpr int QUIET_SECONDS = 1;

typedef struct {
    uint64_t key, count, checksum;
} entry_head;

typedef struct {
    uint64_t key;
    size_t at;
} entry_place;

typedef struct {
    char *path;
    const mkv_notes *notes;
    int file;
    bool is_refused;
    size_t size;
    double began;
    entry_place *earlier; /* by key: the entries of earlier runs */
    size_t n_earlier, capacity;
    bool has_recalled;
    pthread_mutex_t lock;
} journal_file;

static uint64_t checksum_of(uint64_t key, const double *values, size_t count) {
    return crc32_z(key & 0xffffffff, (const Bytef *)values, count * sizeof *values);
}

static bool read_at(const journal_file *book, void *bytes, size_t size, size_t at) {
    return pread(book->file, bytes, size, (off_t)at) == (ssize_t)size;
}

static int by_key(const void *left, const void *right) {
    uint64_t a = ((const entry_place *)left)->key, b = ((const entry_place *)right)->key;
    return (a > b) - (a < b);
}

static bool recall(void *context, uint64_t key, double *values, size_t count) {
    journal_file *book = context;
    const entry_place *found =
        book->n_earlier ? bsearch(&(entry_place){key}, book->earlier, book->n_earlier, sizeof *found, by_key)
                        : nullptr;
    entry_head head;
    if (!found || !read_at(book, &head, sizeof head, found->at) || head.count != count ||
        !read_at(book, values, count * sizeof *values, found->at + sizeof head) ||
        head.checksum != checksum_of(key, values, count))
        return false;
    pthread_mutex_lock(&book->lock);
    if (!book->has_recalled)
        mkv_io_note(book->notes, "going on from the unfinished fit in %s", book->path);
    book->has_recalled = true;
    pthread_mutex_unlock(&book->lock);
    return true;
}

static bool claim(journal_file *book, int flags) {
    book->file = open(book->path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | flags, 0600);
    return book->file >= 0 && flock(book->file, LOCK_EX | LOCK_NB) == 0;
}

static bool append(journal_file *book, const void *bytes, size_t size) {
    book->size += size;
    return mkv_write_at(book->file, bytes, size, book->size - size);
}

static void refuse(journal_file *book, const char *reason) {
    mkv_io_note(book->notes, "%s: %s, so this fit could not go on after being killed", book->path, reason);
    book->is_refused = true;
}

static void record(void *context, uint64_t key, const double *values, size_t count) {
    journal_file *book = context;
    entry_head head = {key, count, checksum_of(key, values, count)};
    pthread_mutex_lock(&book->lock);
    bool is_due = !book->is_refused && (book->file >= 0 || mkv_seconds_now() - book->began >= QUIET_SECONDS);
    if (is_due && !((book->file >= 0 || claim(book, O_CREAT | O_EXCL)) &&
                    (book->size > 0 || append(book, TITLE, sizeof TITLE - 1)) &&
                    append(book, &head, sizeof head) && append(book, values, count * sizeof *values)))
        refuse(book, strerror(errno));
    pthread_mutex_unlock(&book->lock);
}

/* False if out of memory. */
static bool list_entries(journal_file *book, size_t file_size) {
    book->size = sizeof TITLE - 1;
    for (entry_head head; read_at(book, &head, sizeof head, book->size) &&
                          head.count <= (file_size - book->size - sizeof head) / sizeof(double);
         book->size += sizeof head + head.count * sizeof(double)) {
        if (!mkv_reserve(&book->earlier, &book->capacity, book->n_earlier + 1, sizeof *book->earlier))
            return false;
        book->earlier[book->n_earlier++] = (entry_place){head.key, book->size};
    }
    if (book->n_earlier > 0)
        qsort(book->earlier, book->n_earlier, sizeof *book->earlier, by_key);
    return true;
}

/* That of another version starts afresh. */
static bool take_over(journal_file *book) {
    char title[sizeof TITLE] = "";
    struct stat about;
    bool is_claimed = claim(book, O_NONBLOCK), ok = true;
    if (!is_claimed && errno == ENOENT)
        return true;
    if (!is_claimed || fstat(book->file, &about) != 0)
        refuse(book, errno == EWOULDBLOCK ? "another fit is using it" : strerror(errno));
    else if (pread(book->file, title, sizeof title - 1, 0) != 0 && strncmp(title, TITLE, TITLE_STEM) != 0)
        refuse(book, "this file is not a journal");
    else if ((ok = strcmp(title, TITLE) != 0 || list_entries(book, (size_t)about.st_size)) &&
             ftruncate(book->file, (off_t)book->size) != 0)
        refuse(book, strerror(errno));
    if (book->is_refused && book->size == 0 && book->file >= 0) {
        close(book->file);
        book->file = -1;
    }
    return ok;
}

mkv_status mkv_journal_open(const char *path, const mkv_notes *notes, mkv_journal *journal,
                            mkv_error *error) {
    journal_file *book = malloc(sizeof *book);
    *journal = (mkv_journal){recall, record, book};
    if (!book)
        return mkv_io_no_memory(error);
    *book = (journal_file){strdup(path), notes, -1, .began = mkv_seconds_now(),
                           .lock = PTHREAD_MUTEX_INITIALIZER};
    if (book->path && take_over(book))
        return MKV_OK;
    mkv_journal_close(journal, false);
    return mkv_io_no_memory(error);
}

void mkv_journal_close(mkv_journal *journal, bool removes_file) {
    journal_file *book = journal->context;
    if (!book)
        return;
    if (book->file >= 0 && removes_file)
        unlink(book->path);
    if (book->file >= 0)
        close(book->file);
    free(book->path);
    free(book->earlier);
    free(book);
    *journal = (mkv_journal){};
}
