/* Cuts a statement into tokens. No word is reserved, and brackets are paired here, so that the parser can
 * look past one in a single step and never has to back up. */
#pragma once

#include "base/arena.h"
#include "base/context.h"

typedef enum gv_token_kind {
    GV_TOKEN_END,
    GV_TOKEN_WORD,
    GV_TOKEN_SYMBOL,
    GV_TOKEN_QUOTED_NAME,
    GV_TOKEN_STRING,
    GV_TOKEN_NUMBER, /* With any letters that touch it; it is checked when its value is taken. */
} gv_token_kind;

typedef struct gv_token {
    gv_token_kind kind;
    uint32_t position;
    uint32_t length;
    uint32_t span; /* For an opening bracket, how many tokens ahead its partner is; otherwise 0. */
} gv_token;

typedef GV_ARRAY(gv_token) gv_tokens;

/* The last token is GV_TOKEN_END. */
gv_status gv_tokenize(gv_context *context, gv_arena *arena, const char *text, size_t length,
                      gv_tokens *tokens);
