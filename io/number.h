/* Numbers as people write them. Nothing here depends on the locale. */
#ifndef MKV_IO_NUMBER_H
#define MKV_IO_NUMBER_H

/* Reads a bare decimal number whose fraction follows `mark`. */
bool mkv_read_number(const char *text, char mark, double *number);

typedef struct {
    double value;
    char unit[16];    /* a currency or percent sign, or a short word after the number; or empty */
    bool is_currency; /* which a column need not repeat in every cell */
} mkv_amount;

/* Also reads thousands separators, a unit, and a typographic, trailing or bracketed minus. */
bool mkv_read_amount(const char *text, char mark, mkv_amount *amount);

/* With either mark. */
bool mkv_is_amount(const char *text);

/* True if it is meant as a number, whether or not it can be read. */
bool mkv_looks_numeric(const char *text);

#endif
