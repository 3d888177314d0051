/* A plain HTTP or HTTPS server, from which files can only be read. */
#include "io/remote/call.h"

typedef struct web_service {
    gv_service service;
    const char *bearer;
    GV_ARRAY(gv_pair) headers;
} web_service;

static gv_status prepare(gv_service *service, gv_context *context, gv_remote_call *call) {
    const web_service *self = (web_service *)service;
    /* As in a browser, only what no URL may hold is encoded, and the host is left to libcurl. */
    const char *path = gv_url_split(call->path).path;
    const char *encoded = gv_url_encode(&call->arena, path, "%/?#[]@:!$&'()*+,;=");
    GV_NEED(encoded);
    GV_NEED(call->transfer.url =
                gv_arena_printf(&call->arena, "%.*s%s", (int)(path - call->path), call->path, encoded));
    if (!gv_url_same_origin(call->redirect ? call->redirect : call->path, service->root)) {
        return GV_OK;
    }
    GV_EACH (header, self->headers) {
        GV_TRY(gv_call_add_header(call, context, header->name, header->value));
    }
    return self->bearer ? gv_call_add_bearer(call, context, self->bearer) : GV_OK;
}

static const char *advise(gv_service *service, gv_remote_call *call) {
    (void)service;
    long status = call->transfer.status;
    if (status == 401 || status == 403) {
        return "Give or check the option BEARER_TOKEN or HTTP_HEADERS. If the URL is a signed one, it may "
               "have "
               "expired";
    }
    if (status == 404) {
        return strchr(call->path, '*') ? "HTTP has no listings, so give a list of URLs instead of a glob"
                                       : "It does not exist. Check the URL";
    }
    return NULL;
}

static gv_status add_header(web_service *self, const char *name, size_t name_length, const char *value,
                            size_t value_length) {
    gv_arena *arena = &self->service.arena;
    gv_pair header = {gv_arena_text(arena, name, name_length), gv_arena_text(arena, value, value_length)};
    GV_NEED(header.name && header.value);
    return gv_push(arena, &self->headers, header);
}

/* "Name: value; Other: value". A semicolon that no header's name follows belongs to the value. */
static gv_status parse_headers(web_service *self, gv_context *context, const char *text) {
    while (*(text += strspn(text, "; "))) {
        size_t name_length = strcspn(text, ":; =");
        if (text[name_length] != ':') {
            return gv_fail(
                context, GV_ARGUMENT_ERROR, "InvalidOption",
                "Option 'HTTP_HEADERS' must be a map, or text such as 'Name: value; Other: value'");
        }
        const char *value = text + name_length + 1;
        value += strspn(value, " ");
        const char *end = strchrnul(value, ';');
        for (; *end; end = strchrnul(end + 1, ';')) {
            const char *next = end + strspn(end, "; ");
            if (!*next || next[strcspn(next, ":; =")] == ':') {
                break;
            }
        }
        GV_TRY(add_header(self, text, name_length, value, (size_t)(end - value)));
        text = end;
    }
    return GV_OK;
}

static gv_status take_headers(web_service *self, gv_context *context, gv_options *options) {
    const gv_option *option = gv_options_take(options, "HTTP_HEADERS");
    if (!option) {
        return GV_OK;
    }
    const char *const *values = option->values;
    bool is_map = option->value_count % 2 == 0 && (option->value_count == 0 || !strchr(values[0], ':'));
    for (uint32_t i = 0; i < option->value_count; i += is_map ? 2 : 1) {
        GV_TRY(is_map ? add_header(self, values[i], strlen(values[i]), values[i + 1], strlen(values[i + 1]))
                      : parse_headers(self, context, values[i]));
    }
    return GV_OK;
}

gv_status gv_web_service_open(gv_context *context, const char *location, gv_options *options,
                              gv_service **service) {
    static const gv_service_class class = {.prepare = prepare, .advise = advise, .has_suffix_ranges = true};
    GV_TRY(gv_service_create(context, &class, sizeof(web_service), location, options, service));
    web_service *self = (web_service *)*service;
    GV_TRY(gv_setting_take(context, &self->service.arena, options, GV_NAMES("BEARER_TOKEN"), &self->bearer));
    return take_headers(self, context, options);
}
