/* Telling whether a statement's text may hold a credential. */
#pragma once

#include "base/basics.h"

/* Works on text that does not parse, and errs towards yes. */
bool gv_text_is_secret(const char *text, size_t length);
