/* Attributes are of no interest, and neither is anything nested deeper than the services' answers are. */
#include "io/remote/http/xml.h"

#include <limits.h>

#include "io/remote/http/url.h"
#include "io/remote/libraries.h"

enum {
    MOST_DEPTH = 16
};

typedef struct parsing {
    gv_arena *arena;
    gv_xml *xml;
    gv_buffer text;
    const char *open[MOST_DEPTH]; /* The first stands for the document. */
    size_t depth;
    bool failed;
} parsing;

static void begin_element(void *state, const char *name, const char **attributes) {
    (void)attributes;
    parsing *self = state;
    self->text.size = 0;
    if (++self->depth < MOST_DEPTH) {
        self->open[self->depth] = gv_arena_text(self->arena, name, strlen(name));
        self->failed |= !self->open[self->depth];
    }
}

static void add_text(void *state, const char *text, int length) {
    gv_buffer_append(&((parsing *)state)->text, text, (size_t)length);
}

static void end_element(void *state, const char *name) {
    (void)name;
    parsing *self = state;
    if (self->depth < MOST_DEPTH) {
        gv_xml_element element = {self->open[self->depth - 1], self->open[self->depth],
                                  gv_text_from_buffer(self->arena, &self->text)};
        self->failed |= !element.text || gv_push(self->arena, self->xml, element) != GV_OK;
    }
    self->text.size = 0;
    self->depth--;
}

gv_status gv_xml_parse(gv_arena *arena, const gv_buffer *document, gv_xml *xml) {
    *xml = (gv_xml){0};
    XML_Parser parser = gv_network.XML_ParserCreate(NULL);
    GV_NEED(parser);
    parsing self = {.arena = arena, .xml = xml, .text = gv_buffer_make(arena->memory), .open = {""}};
    gv_network.XML_SetUserData(parser, &self);
    gv_network.XML_SetElementHandler(parser, begin_element, end_element);
    gv_network.XML_SetCharacterDataHandler(parser, add_text);
    int size = (int)GV_MIN(document->size, INT_MAX);
    if (gv_network.XML_Parse(parser, document->data, size, XML_TRUE) != XML_STATUS_OK) {
        xml->count = 0;
    }
    gv_network.XML_ParserFree(parser);
    gv_buffer_free(&self.text);
    return self.failed ? GV_NO_MEMORY : GV_OK;
}

bool gv_xml_is(const gv_xml_element *element, const char *parent, const char *name) {
    return strcmp(element->name, name) == 0 && strcmp(element->parent, parent) == 0;
}

const char *gv_xml_find(const gv_xml *xml, const char *parent, const char *name) {
    GV_EACH (element, *xml) {
        if (gv_xml_is(element, parent, name)) {
            return element->text;
        }
    }
    return NULL;
}

void gv_xml_append_escaped(gv_buffer *document, const char *text) {
    for (; *text; text++) {
        if (strchr("<>&", *text)) {
            gv_buffer_printf(document, "&#%d;", *text);
        } else {
            gv_buffer_append_byte(document, (uint8_t)*text);
        }
    }
}
