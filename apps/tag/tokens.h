/* Parting plain text into tokens, as the training text was parted. */
#ifndef MKV_APPS_TAG_TOKENS_H
#define MKV_APPS_TAG_TOKENS_H

#include "lexicon.h"

/* Of the character that begins the text, which is valid UTF-8 and not empty. */
typedef struct {
    int32_t code;
    size_t size;
    int category;
} mkv_character;

mkv_character mkv_first_character(mkv_span text);

/* Of the character that ends the text. */
mkv_character mkv_last_character(mkv_span text);

/* The bytes of space that begin the text. */
size_t mkv_space_length(mkv_span text);

/* The bytes of the token that begins the text, which does not begin with space. */
size_t mkv_token_length(const mkv_lexicon *lexicon, mkv_span text);

#endif
