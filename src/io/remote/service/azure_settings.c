/* Settings come from options, then the environment. In each, a connection string fills in what is not given
 * apart. */
#include <strings.h>

#include "io/remote/service/azure.h"

typedef struct settings {
    const char *account;
    const char *endpoint;
    const char *protocol;
    const char *suffix;
    gv_credentials credentials;
} settings;

static gv_status parse_connection_string(gv_context *context, gv_arena *arena, const char *string,
                                         settings *found) {
    const struct {
        const char *name;
        const char **into;
    } fields[] = {
        {"AccountName", &found->account},
        {"AccountKey", &found->credentials.secret},
        {"SharedAccessSignature", &found->credentials.token},
        {"BlobEndpoint", &found->endpoint},
        {"DefaultEndpointsProtocol", &found->protocol},
        {"EndpointSuffix", &found->suffix},
    };
    char *rest = gv_arena_text(arena, string, strlen(string));
    GV_NEED(rest);
    for (char *value; (value = strsep(&rest, ";"));) {
        value += strspn(value, " \r\n");
        const char *name = strsep(&value, "=");
        if (*name && !value) {
            return gv_fail(context, GV_ARGUMENT_ERROR, "InvalidOption",
                           "AZURE_STORAGE_CONNECTION_STRING must be of the form 'Name=value;Other=value'");
        }
        for (size_t i = 0; i < GV_COUNT_OF(fields); i++) {
            if (strcasecmp(name, fields[i].name) == 0 && !*fields[i].into) {
                *fields[i].into = value;
            }
        }
    }
    return GV_OK;
}

static gv_status gather(gv_context *context, gv_arena *arena, gv_options *options, bool from_environment,
                        settings *found) {
    const char *string = NULL;
    const struct {
        const char *const *names;
        const char **into;
    } each[] = {
        {GV_NAMES("AZURE_STORAGE_ACCOUNT", "AZURE_STORAGE_ACCOUNT_NAME"), &found->account},
        {GV_NAMES("AZURE_STORAGE_KEY", "AZURE_STORAGE_ACCOUNT_KEY"), &found->credentials.secret},
        {GV_NAMES("AZURE_STORAGE_SAS_TOKEN"), &found->credentials.token},
        {GV_NAMES("AZURE_STORAGE_BEARER_TOKEN"), &found->credentials.bearer},
        {GV_NAMES("AZURE_STORAGE_ENDPOINT"), &found->endpoint},
        {GV_NAMES("AZURE_STORAGE_CONNECTION_STRING"), &string},
    };
    for (size_t i = 0; i < GV_COUNT_OF(each); i++) {
        GV_TRY(from_environment ? gv_setting_inherit(arena, each[i].names, each[i].into)
                                : gv_setting_take(context, arena, options, each[i].names, each[i].into));
    }
    return string ? parse_connection_string(context, arena, string, found) : GV_OK;
}

gv_status gv_azure_find_credentials(gv_service *service, gv_context *context, gv_arena *arena,
                                    gv_credentials *found) {
    if (service->kind == GV_CREDENTIALS_INSTANCE) {
        return gv_fail(context, GV_ARGUMENT_ERROR, "InvalidOption",
                       "CREDENTIALS_KIND='InstanceMetadata' is for EC2. For Azure, give BEARER_TOKEN");
    }
    settings inherited = {0};
    if (service->kind == GV_CREDENTIALS_DEFAULT) {
        GV_TRY(gather(context, arena, NULL, true, &inherited));
    }
    *found = inherited.credentials;
    if (!found->secret && !found->token && !found->bearer) {
        return gv_fail(
            context, GV_IO_ERROR, "NoCredentials",
            "There are no credentials for %s. Set AZURE_STORAGE_KEY, AZURE_STORAGE_SAS_TOKEN or "
            "AZURE_STORAGE_CONNECTION_STRING as an option%s, or use CREDENTIALS_KIND='Anonymous' for "
            "public data",
            service->root, service->kind == GV_CREDENTIALS_DEFAULT ? " or in the environment" : "");
    }
    return GV_OK;
}

/* "container", or Hadoop's "container@account.dfs.core.windows.net". */
static gv_status parse_root(gv_azure_service *self, gv_context *context, settings *given) {
    gv_arena *arena = &self->service.arena;
    gv_url parts = gv_url_split(self->service.root);
    bool names_account = parts.user != parts.host;
    size_t length = names_account ? (size_t)(parts.host - parts.user) - 1 : strlen(parts.host);
    GV_TRY(gv_label_copy(context, arena, "container", parts.user, length, &self->container));
    if (!names_account) {
        return GV_OK;
    }
    const char *kind = strchr(parts.host, '.');
    const char *suffix = kind ? strchr(kind + 1, '.') : NULL;
    given->suffix = suffix ? suffix + 1 : NULL;
    return gv_label_copy(context, arena, "account", parts.host, strcspn(parts.host, "."), &given->account);
}

static gv_status settle_address(gv_azure_service *self, gv_context *context, const settings *given) {
    gv_arena *arena = &self->service.arena;
    settings inherited = {0};
    GV_TRY(gather(context, arena, NULL, true, &inherited));
    const settings *place = given;
    /* The environment's endpoint belongs to the environment's account. */
    if (!given->endpoint && !given->suffix &&
        (!given->account || !inherited.account || strcmp(given->account, inherited.account) == 0)) {
        place = &inherited;
    }
    self->account = given->account ? given->account : inherited.account;
    self->endpoint = place->endpoint;
    if (self->account) {
        GV_TRY(
            gv_label_copy(context, arena, "account", self->account, strlen(self->account), &self->account));
    }
    if (!self->endpoint && self->account) {
        GV_NEED(self->endpoint =
                    gv_arena_printf(arena, "%s://%s.blob.%s", place->protocol ? place->protocol : "https",
                                    self->account, place->suffix ? place->suffix : "core.windows.net"));
    }
    return self->endpoint ? gv_endpoint_normalise(context, arena, &self->endpoint) : GV_OK;
}

gv_status gv_azure_configure(gv_azure_service *self, gv_context *context, gv_options *options) {
    gv_arena *arena = &self->service.arena;
    settings given = {0};
    GV_TRY(parse_root(self, context, &given));
    GV_TRY(gv_setting_take(context, arena, options, GV_NAMES("ENDPOINT_OVERRIDE"), &given.endpoint));
    GV_TRY(gv_setting_take(context, arena, options, GV_NAMES("BEARER_TOKEN"), &given.credentials.bearer));
    GV_TRY(gather(context, arena, options, false, &given));
    GV_TRY(settle_address(self, context, &given));
    GV_TRY(gv_service_authorise(&self->service, context, options, &given.credentials));
    if (!self->endpoint || (!self->account && self->service.credentials->secret)) {
        return gv_fail(context, GV_ARGUMENT_ERROR, "InvalidOption",
                       "%s needs its storage account. Set AZURE_STORAGE_ACCOUNT", self->service.root);
    }
    return GV_OK;
}
