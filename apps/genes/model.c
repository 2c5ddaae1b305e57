#include "model.h"

#include "io/archive.h"

static const mkv_archive_kind FILE_KIND = {"genes", "genes --save", 1, 1};

void mkv_gene_model_write(const mkv_gene_model *model, FILE *file) {
    mkv_archive_write(&FILE_KIND, &(mkv_bytes){model, sizeof *model}, file);
}

static bool all_lie_between(const void *bytes, size_t size, float lowest, float highest) {
    bool ok = true;
    for (size_t at = 0; at < size; at += sizeof(float)) {
        float value;
        memcpy(&value, (const char *)bytes + at, sizeof value);
        ok &= value >= lowest && value <= highest;
    }
    return ok;
}

static bool is_sound(const mkv_gene_model *model) {
    return all_lie_between((const char *)model + sizeof model->code, sizeof *model - sizeof model->code,
                           -1e9F, 1e9F) &&
           all_lie_between(model->sites, sizeof model->sites, 0, 1e9F) &&
           all_lie_between(model->spacers, sizeof model->spacers, 0, 1) && model->no_site > 0 &&
           model->spread > 0.01 && mkv_code_numbered(model->code, &(mkv_code){});
}

mkv_status mkv_gene_model_load(const char *path, mkv_gene_model *model, mkv_error *error) {
    mkv_bytes part;
    void *memory;
    mkv_status status = mkv_archive_read(&FILE_KIND, path, &memory, &part, error);
    if (!status && (part.size != sizeof *model || !is_sound(memcpy(model, part.bytes, sizeof *model))))
        status = mkv_fail(error, MKV_BAD_MODEL, "%s: its numbers are not those of a model of genes", path);
    free(memory);
    return status;
}
