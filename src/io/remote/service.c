/* What all services share: the options of a connection, and the life of credentials. */
#include "io/remote/service.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    STORE_CONNECT_SECONDS = 5,
    STORE_SILENCE_SECONDS = 30,
    WEB_CONNECT_SECONDS = 30,
    WEB_SILENCE_SECONDS = 300,
    DEFAULT_RETRIES = 5,
};

static gv_status keep_first(gv_arena *arena, const char *text, const char **value) {
    if (!*value && text && *text) {
        GV_NEED(*value = gv_arena_text(arena, text, strlen(text)));
    }
    return GV_OK;
}

gv_status gv_setting_take(gv_context *context, gv_arena *arena, gv_options *options, const char *const *names,
                          const char **value) {
    for (; *names; names++) {
        const char *text = NULL;
        GV_TRY(gv_options_text(context, options, *names, &text));
        GV_TRY(keep_first(arena, text, value));
    }
    return GV_OK;
}

gv_status gv_setting_inherit(gv_arena *arena, const char *const *names, const char **value) {
    for (; *names; names++) {
        GV_TRY(keep_first(arena, getenv(*names), value));
    }
    return GV_OK;
}

gv_status gv_endpoint_normalise(gv_context *context, gv_arena *arena, const char **endpoint) {
    const char *text = *endpoint;
    gv_url parts = gv_url_split(text);
    bool has_scheme = parts.user != text;
    if ((has_scheme && !gv_url_has_scheme(text, "http") && !gv_url_has_scheme(text, "https")) ||
        parts.user != parts.host || parts.host == parts.path || *parts.query) {
        return gv_fail(
            context, GV_ARGUMENT_ERROR, "InvalidOption",
            "The endpoint must be a host, or an http:// or https:// URL with no user and no query");
    }
    const char *end = parts.query;
    while (end[-1] == '/') {
        end--;
    }
    GV_NEED(*endpoint =
                gv_arena_printf(arena, "%s%.*s", has_scheme ? "" : "https://", (int)(end - text), text));
    return GV_OK;
}

gv_status gv_label_copy(gv_context *context, gv_arena *arena, const char *what, const char *text,
                        size_t length, const char **label) {
    bool is_valid = length > 0;
    for (size_t i = 0; i < length; i++) {
        is_valid = is_valid && (isalnum((uint8_t)text[i]) || strchr("-._$", text[i]));
    }
    if (!is_valid) {
        return gv_fail(context, GV_ARGUMENT_ERROR, "InvalidArgumentValue",
                       "The name of the %s must be made of letters, digits, '-', '.' and '_'", what);
    }
    GV_NEED(*label = gv_arena_text(arena, text, length));
    return GV_OK;
}

/* A bundled libcurl knows only where the machine that built it kept its certificates. */
static const char *system_certificates(void) {
    static const char *const places[] = {
        "/etc/ssl/certs/ca-certificates.crt",                /* Debian, Ubuntu, Arch, Alpine */
        "/etc/pki/tls/certs/ca-bundle.crt",                  /* Red Hat, Amazon Linux */
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", /* Fedora */
        "/etc/ssl/ca-bundle.pem",                            /* SUSE */
        "/etc/ssl/cert.pem",
    };
    for (size_t i = 0; i < GV_COUNT_OF(places); i++) {
        if (access(places[i], R_OK) == 0) {
            return places[i];
        }
    }
    return NULL;
}

static gv_status take_link(gv_service *self, gv_context *context, gv_options *options) {
    gv_link *link = &self->link;
    bool is_store = self->class->store;
    *link = (gv_link){.verifies = true,
                      .connect_seconds = is_store ? STORE_CONNECT_SECONDS : WEB_CONNECT_SECONDS,
                      .silence_seconds = is_store ? STORE_SILENCE_SECONDS : WEB_SILENCE_SECONDS};
    GV_TRY(gv_options_boolean(context, options, "VERIFY_SSL", &link->verifies));
    GV_TRY(gv_options_count(context, options, "CONNECT_TIMEOUT", &link->connect_seconds));
    GV_TRY(gv_options_count(context, options, "REQUEST_TIMEOUT", &link->silence_seconds));
    GV_TRY(gv_setting_take(context, &self->arena, options, GV_NAMES("CA_CERT_FILE"), &link->certificates));
    GV_TRY(gv_setting_inherit(&self->arena, GV_NAMES("SSL_CERT_FILE", "CURL_CA_BUNDLE", "AWS_CA_BUNDLE"),
                              &link->certificates));
    if (!link->certificates) {
        link->certificates = system_certificates();
    }
    return GV_OK;
}

gv_status gv_service_create(gv_context *context, const gv_service_class *class, size_t size,
                            const char *location, gv_options *options, gv_service **service) {
    static const gv_credentials none = {0};
    GV_TRY(gv_network_load(context));
    gv_service *self = gv_allocate_zeroed(context->memory, size);
    GV_NEED(self);
    *self = (gv_service){.class = class,
                         .memory = context->memory,
                         .retries = DEFAULT_RETRIES,
                         .credentials = &none,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .arena = gv_arena_make(context->memory)};
    *service = self;
    GV_NEED(self->root =
                gv_arena_text(&self->arena, location, (size_t)(gv_url_split(location).path - location)));
    GV_TRY(gv_options_count(context, options, "MAX_RETRIES", &self->retries));
    return take_link(self, context, options);
}

void gv_service_close(gv_service *service) {
    if (service) {
        gv_arena_free(&service->arena);
        gv_free(service);
    }
}

static bool same_text(const char *first, const char *second) {
    return first && second ? strcmp(first, second) == 0 : first == second;
}

static bool same_credentials(const gv_credentials *first, const gv_credentials *second) {
    return same_text(first->key, second->key) && same_text(first->secret, second->secret) &&
           same_text(first->token, second->token) && same_text(first->bearer, second->bearer);
}

static gv_status find_credentials(gv_service *self, gv_context *context) {
    gv_status status = GV_OK;
    gv_arena arena = gv_arena_make(self->memory);
    gv_credentials *found = gv_arena_new(&arena, gv_credentials);
    GV_NEED_DONE(found);
    GV_TRY_DONE(self->class->find_credentials(self, context, &arena, found));
    pthread_mutex_lock(&self->lock);
    if (!same_credentials(found, self->credentials)) {
        gv_arena_adopt(&self->arena, &arena);
        self->credentials = found;
    }
    pthread_mutex_unlock(&self->lock);
done:
    gv_arena_free(&arena);
    return status;
}

gv_status gv_service_authorise(gv_service *service, gv_context *context, gv_options *options,
                               const gv_credentials *given) {
    int kind = GV_CREDENTIALS_DEFAULT;
    GV_TRY(gv_options_choice(context, options, "CREDENTIALS_KIND",
                             GV_NAMES("Default", "Explicit", "Anonymous", "InstanceMetadata"), &kind));
    service->kind = (gv_credentials_kind)kind;
    if (kind == GV_CREDENTIALS_ANONYMOUS) {
        return GV_OK;
    }
    if (kind != GV_CREDENTIALS_INSTANCE && (given->secret || given->token || given->bearer)) {
        const gv_credentials *kept = gv_arena_copy(&service->arena, given, sizeof *given);
        GV_NEED(kept);
        service->credentials = kept;
        return GV_OK;
    }
    service->renews = true;
    return find_credentials(service, context);
}

bool gv_service_renew(gv_service *service, const gv_context *context, const gv_credentials *refused) {
    gv_context quiet = *context;
    if (service->renews && service->credentials == refused && find_credentials(service, &quiet) != GV_OK) {
        return false;
    }
    return service->credentials != refused;
}

const char *gv_object_key(const char *path) {
    const char *key = gv_url_split(path).path;
    return key + (*key == '/');
}

const char *gv_service_name(const gv_service *service, gv_arena *arena, const char *path) {
    return service->class->store ? gv_arena_text(arena, path, strlen(path))
                                 : gv_url_without_secrets(arena, path);
}
