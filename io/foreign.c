#include "foreign.h"

#define BYTES(literal) {literal, sizeof(literal) - 1}
#define PIPE_THROUGH(program) " (pipe it through " program ", and give - as its name)"
#define AUDIO "audio, not text (speech commands take it as a file whose name ends in .wav, .flac or the like)"

/* Each signature is long or odd enough that no text begins so. */
static const struct {
    size_t offset;
    mkv_span signature;
    const char *description;
} FORMATS[] = {
    {4, BYTES("1AY&SY"), "compressed with bzip2" PIPE_THROUGH("bzcat")},
    {0, BYTES("\3757zXZ"), "compressed with xz" PIPE_THROUGH("xzcat")},
    {0, BYTES("\x28\xb5\x2f\xfd"), "compressed with zstd" PIPE_THROUGH("zstdcat")},
    {0, BYTES("\x04\x22\x4d\x18"), "compressed with lz4" PIPE_THROUGH("lz4cat")},
    {0, BYTES("\x1f\x9d"), "made by compress" PIPE_THROUGH("zcat")},
    {0, BYTES("PK\3\4"), "a zip archive, or a workbook such as .xlsx (unzip it, or save the sheet as CSV)"},
    {0, BYTES("7z\xbc\xaf"), "a 7-Zip archive (unpack it)"},
    {0, BYTES("\xd0\xcf\x11\xe0"), "an old Office file, such as .xls (save the sheet as CSV)"},
    {0, BYTES("PAR1\x15"), "Parquet (export it as CSV)"},
    {0, BYTES("\x89HDF"), "HDF5 (export it as CSV)"},
    {0, BYTES("\x93NUMPY"), "a NumPy array (write it with numpy.savetxt)"},
    {0, BYTES("SQLite format 3"), "an SQLite database (export a table as CSV)"},
    {0, BYTES("%PDF-"), "a PDF, not text"},
    {8, BYTES("WAVEfmt "), AUDIO},
    {8, BYTES("AIFFCOMM"), AUDIO},
    {0, BYTES("fLaC\0"), AUDIO},
    {0, BYTES("fLaC\x80"), AUDIO},
    {0, BYTES("OggS\0"), AUDIO},
    {0, BYTES("NIST_1A\n"), AUDIO},
    {0, BYTES("ID3\3"), AUDIO},
    {0, BYTES("ID3\4"), AUDIO},
};

const char *mkv_foreign_format(mkv_span start) {
    for (size_t i = 0; i < MKV_COUNT_OF(FORMATS); i++) {
        size_t offset = FORMATS[i].offset, size = FORMATS[i].signature.length;
        if (start.length >= offset + size &&
            memcmp(start.text + offset, FORMATS[i].signature.text, size) == 0)
            return FORMATS[i].description;
    }
    return nullptr;
}
