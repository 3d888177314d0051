/* What differs between HTTP, S3 and Azure: addresses, signatures, listings and uploads. A service stands for
 * one bucket or one web server, and is thread-safe once it is open. */
#pragma once

#include "io/file.h"
#include "io/remote/http/transfer.h"
#include "io/remote/http/xml.h"

typedef struct gv_remote_call gv_remote_call;
typedef struct gv_service gv_service;

/* Any may be NULL. */
typedef struct gv_credentials {
    const char *key;
    const char *secret;
    const char *token; /* A session token, or a shared access signature. */
    const char *bearer;
} gv_credentials;

typedef enum gv_credentials_kind {
    GV_CREDENTIALS_DEFAULT,
    GV_CREDENTIALS_EXPLICIT,
    GV_CREDENTIALS_ANONYMOUS,
    GV_CREDENTIALS_INSTANCE,
} gv_credentials_kind;

/* One page of a listing. */
typedef struct gv_page {
    const char *prefix;
    bool is_recursive;
    bool is_probe;      /* One entry is enough. */
    const char *token;  /* NULL before the first page and after the last. */
    gv_entries entries; /* Their paths are keys. */
} gv_page;

/* An upload in parts, as its service needs to know it. */
typedef struct gv_multipart {
    const char *path;
    gv_arena arena;
    const char *id;               /* NULL until it has begun. */
    GV_ARRAY(const char *) parts; /* The ETag of each that has arrived, or empty text. */
} gv_multipart;

typedef struct gv_store_class {
    /* Sets the parameters of a call for the page. */
    void (*ask_page)(gv_remote_call *call, const gv_page *page);
    /* Appends the entries and sets the token. They point into the call's XML. */
    gv_status (*read_page)(gv_remote_call *call, gv_context *context, gv_page *page);
    gv_status (*begin_upload)(gv_service *service, gv_context *context, gv_multipart *upload);
    /* Sets the parameters of a call that sends a part. The first is number 1. */
    gv_status (*address_part)(gv_remote_call *call, const gv_multipart *upload, uint32_t number);
    gv_status (*finish_upload)(gv_service *service, gv_context *context, const gv_multipart *upload);
    /* Optional. */
    void (*abort_upload)(gv_service *service, const gv_multipart *upload);
} gv_store_class;

typedef struct gv_service_class {
    /* Sets the URL of the call's transfer and adds the headers that authorise it. */
    gv_status (*prepare)(gv_service *service, gv_context *context, gv_remote_call *call);
    /* Optional. Reads the credentials from where they are kept now, or fails for want of any. */
    gv_status (*find_credentials)(gv_service *service, gv_context *context, gv_arena *arena,
                                  gv_credentials *found);
    /* Optional. Learns from a refusal, and says whether the call is worth making again. */
    bool (*adapt)(gv_service *service, gv_remote_call *call);
    /* What to change after a refusal, or NULL. */
    const char *(*advise)(gv_service *service, gv_remote_call *call);
    const gv_store_class *store; /* NULL if files can only be read. */
    bool has_suffix_ranges;
} gv_service_class;

struct gv_service {
    const gv_service_class *class;
    gv_memory *memory;
    const char *root; /* "s3://bucket", as it was written. */
    gv_link link;
    uint64_t retries;
    gv_credentials_kind kind;
    bool renews;                                 /* The credentials did not come from options. */
    _Atomic(const gv_credentials *) credentials; /* Never NULL. Those that were replaced stay valid. */
    pthread_mutex_t lock;                        /* For the arena. */
    gv_arena arena;
};

/* Makes a zeroed struct of `size` bytes that starts with a gv_service, and takes the options that all
 * services have. `*service` is to be closed even after a failure. */
gv_status gv_service_create(gv_context *context, const gv_service_class *class, size_t size,
                            const char *location, gv_options *options, gv_service **service);
void gv_service_close(gv_service *service);

/* Takes CREDENTIALS_KIND and settles on `given`, which the options held, or on what the service finds. */
gv_status gv_service_authorise(gv_service *service, gv_context *context, gv_options *options,
                               const gv_credentials *given);
/* Looks for other credentials than `refused`, and says whether the service now has some. */
bool gv_service_renew(gv_service *service, const gv_context *context, const gv_credentials *refused);

/* The key that a path names within the bucket; empty for the bucket itself. */
const char *gv_object_key(const char *path);
/* The path without secrets, or NULL if out of memory. */
const char *gv_service_name(const gv_service *service, gv_arena *arena, const char *path);

/* Takes every option of the NULL-ended `names`. If `*value` is NULL, it becomes a copy of the first that is
 * given and not empty. */
gv_status gv_setting_take(gv_context *context, gv_arena *arena, gv_options *options, const char *const *names,
                          const char **value);
/* The same, from environment variables. */
gv_status gv_setting_inherit(gv_arena *arena, const char *const *names, const char **value);
#define GV_NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Checks an endpoint, and rewrites it to have a scheme and no slash at its end. */
gv_status gv_endpoint_normalise(gv_context *context, gv_arena *arena, const char **endpoint);
/* Copies the name of a bucket, an account or a region, which must be fit for a host's name. */
gv_status gv_label_copy(gv_context *context, gv_arena *arena, const char *what, const char *text,
                        size_t length, const char **label);

gv_status gv_web_service_open(gv_context *context, const char *location, gv_options *options,
                              gv_service **service);
gv_status gv_s3_service_open(gv_context *context, const char *location, gv_options *options,
                             gv_service **service);
gv_status gv_azure_service_open(gv_context *context, const char *location, gv_options *options,
                                gv_service **service);
