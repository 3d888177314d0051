/* The XML that object stores answer in, read as a flat list of elements. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

typedef struct gv_xml_element {
    const char *parent; /* Its name; empty for the root. */
    const char *name;
    char *text; /* Of use only where there are no children. */
} gv_xml_element;

/* In the order that they end, so children come before their parent. */
typedef GV_ARRAY(gv_xml_element) gv_xml;

/* Gives no elements for what is not XML. */
gv_status gv_xml_parse(gv_arena *arena, const gv_buffer *document, gv_xml *xml);

bool gv_xml_is(const gv_xml_element *element, const char *parent, const char *name);
/* The text of the first such element, or NULL. */
const char *gv_xml_find(const gv_xml *xml, const char *parent, const char *name);

void gv_xml_append_escaped(gv_buffer *document, const char *text);
