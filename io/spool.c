/* Values are read, not mapped, so that they count against no limit on memory or addresses. Each thread keeps
 * a page for each of the places that its lanes have reached. */
#include "spool.h"

#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

enum { VALUES, LINES, LABELS, N_FILES };
constexpr int PAGE_CELLS = 4096;
constexpr int N_PAGES = 24;

typedef struct {
    size_t holds[N_PAGES], used_at[N_PAGES], clock, latest; /* the first has numbers of pages, from 1 */
    double cells[N_PAGES][PAGE_CELLS];
} page_cache;

struct mkv_spool {
    int files[N_FILES];
    size_t n_columns, labels_size;
    void *labels;
    pthread_key_t cache;
    bool has_key;
    atomic_int failure; /* an errno */
};

static const char *folder() {
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/var/tmp";
}

static mkv_status refuse(const char *action, int cause, mkv_error *error) {
    if (cause == ENOMEM)
        return mkv_io_no_memory(error);
    return mkv_fail(
        error, MKV_FILE_ERROR,
        "%s: cannot %s a temporary file, which data this large needs: %s (TMPDIR names another folder)",
        folder(), action, strerror(cause));
}

mkv_status mkv_spool_new(size_t n_columns, mkv_spool **spool, mkv_error *error) {
    mkv_spool *made = *spool = malloc(sizeof *made);
    if (!made)
        return mkv_io_no_memory(error);
    *made = (mkv_spool){{-1, -1, -1}, n_columns};
    int cause = pthread_key_create(&made->cache, free);
    made->has_key = cause == 0;
    for (size_t i = 0; i < N_FILES && !cause; i++) {
        char path[4096];
        snprintf(path, sizeof path, "%s/markovia-XXXXXX", folder());
        cause = (made->files[i] = mkostemp(path, O_CLOEXEC)) < 0 || unlink(path) != 0 ? errno : 0;
    }
    return cause ? refuse("make", cause, error) : MKV_OK;
}

void mkv_spool_free(mkv_spool *spool) {
    if (!spool)
        return;
    if (spool->has_key) {
        free(pthread_getspecific(spool->cache));
        pthread_key_delete(spool->cache);
    }
    if (spool->labels)
        munmap(spool->labels, spool->labels_size);
    for (size_t i = 0; i < N_FILES; i++)
        if (spool->files[i] >= 0)
            close(spool->files[i]);
    free(spool);
}

mkv_status mkv_spool_write(mkv_spool *spool, size_t first_row, const mkv_data *steps, const size_t *lines,
                           mkv_error *error) {
    const void *rows[N_FILES] = {steps->values, lines, steps->labels};
    for (size_t i = 0; i < N_FILES && rows[i]; i++) {
        size_t row_size = i == VALUES ? spool->n_columns * sizeof(double) : sizeof(size_t);
        if (!mkv_write_at(spool->files[i], rows[i], steps->n_rows * row_size, first_row * row_size))
            return refuse("write", errno, error);
    }
    return MKV_OK;
}

static page_cache *cache_of(const mkv_spool *spool) {
    page_cache *cache = pthread_getspecific(spool->cache);
    if (!cache && (cache = calloc(1, sizeof *cache)) && pthread_setspecific(spool->cache, cache) != 0) {
        free(cache);
        return nullptr;
    }
    return cache;
}

/* nullptr if it cannot be read. */
static const double *page_of(const mkv_spool *spool, page_cache *cache, size_t page) {
    size_t slot = cache->latest, stalest = 0;
    if (cache->holds[slot] == page + 1)
        return cache->cells[slot];
    for (slot = 0; slot < N_PAGES && cache->holds[slot] != page + 1; slot++)
        stalest = cache->used_at[slot] < cache->used_at[stalest] ? slot : stalest;
    if (slot == N_PAGES) {
        slot = stalest;
        cache->holds[slot] = 0;
        if (pread(spool->files[VALUES], cache->cells[slot], sizeof *cache->cells,
                  (off_t)(page * sizeof *cache->cells)) <= 0)
            return nullptr;
    }
    cache->holds[slot] = page + 1;
    cache->used_at[cache->latest = slot] = ++cache->clock;
    return cache->cells[slot];
}

static void read_cells(void *context, size_t cell, size_t n_cells, double *values) {
    mkv_spool *spool = context;
    page_cache *cache = cache_of(spool);
    for (size_t count; n_cells > 0; cell += count, n_cells -= count, values += count) {
        const double *page = cache ? page_of(spool, cache, cell / PAGE_CELLS) : nullptr;
        if (!page)
            break;
        count = PAGE_CELLS - cell % PAGE_CELLS < n_cells ? PAGE_CELLS - cell % PAGE_CELLS : n_cells;
        memcpy(values, page + cell % PAGE_CELLS, count * sizeof *values);
    }
    for (size_t i = 0; i < n_cells; i++) {
        spool->failure = cache ? EIO : ENOMEM;
        values[i] = INFINITY;
    }
}

mkv_status mkv_spool_attach(mkv_spool *spool, mkv_data *data, bool has_labels, mkv_error *error) {
    data->read = read_cells;
    data->context = spool;
    if (!has_labels)
        return MKV_OK;
    spool->labels_size = data->n_rows * sizeof(size_t);
    void *labels = mmap(nullptr, spool->labels_size, PROT_READ, MAP_SHARED, spool->files[LABELS], 0);
    if (labels == MAP_FAILED)
        return refuse("map", errno, error);
    data->labels = spool->labels = labels;
    return MKV_OK;
}

size_t mkv_spool_line(const mkv_spool *spool, size_t row) {
    size_t line;
    return pread(spool->files[LINES], &line, sizeof line, (off_t)(row * sizeof line)) == sizeof line ? line
                                                                                                     : 0;
}

bool mkv_spool_has_failed(const mkv_spool *spool, mkv_error *error) {
    return spool->failure && refuse("read", spool->failure, error);
}
