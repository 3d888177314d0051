/* The decoded dictionaries of a file's segments. Segments that draw on the same strings, as those of one
 * column do, are decoded into one lexicon that only grows. Their vectors then agree on their codes, so that
 * what an operator has worked out for a code holds for the whole column. Thread-safe. */
#pragma once

#include "storage/segment/data_file.h"
#include "storage/segment/texts.h"
#include "value/vector.h"

/* It lasts as long as the file. */
typedef struct gv_decoded_dictionary {
    gv_dictionary dictionary; /* Has no entries if the segment's are not worth keeping. */
    const uint16_t
        *translation; /* From the segment's codes to the dictionary's; NULL if they are the same. */
    uint64_t offset;  /* Of the segment's extent. */
    struct gv_decoded_dictionary *next;
} gv_decoded_dictionary;

/* From the segment's own code. */
static inline uint32_t gv_decoded_code(const gv_decoded_dictionary *decoded, uint32_t code) {
    return decoded->translation ? decoded->translation[code] : code;
}

/* Finds or decodes the dictionary whose entries are `texts`. NULL if memory is short. */
const gv_decoded_dictionary *gv_lexicon_decode(const gv_extent *extent, gv_memory *memory,
                                               const gv_texts *texts);
