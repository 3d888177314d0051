/* A container of Azure Blob Storage. */
#pragma once

#include "io/remote/call.h"

typedef struct gv_azure_service {
    gv_service service;
    const char *container;
    const char *account;  /* May be NULL if no key is used. */
    const char *endpoint; /* The account's URL, with no slash at its end. */
} gv_azure_service;

/* Takes the options, and sets the address and the credentials. */
gv_status gv_azure_configure(gv_azure_service *self, gv_context *context, gv_options *options);
/* As gv_service_class's. */
gv_status gv_azure_find_credentials(gv_service *service, gv_context *context, gv_arena *arena,
                                    gv_credentials *found);

extern const gv_store_class gv_azure_store;
