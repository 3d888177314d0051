/* Settings come from options, then the environment, then the AWS profile. A key, its secret and its token
 * always come from one place, since a mix of two identities signs nothing. */
#include <strings.h>

#include "io/remote/service/instance.h"
#include "io/remote/service/profile.h"
#include "io/remote/service/s3.h"

static const gv_s3_names aws = {"AWS_ACCESS_KEY_ID",
                                "AWS_SECRET_ACCESS_KEY",
                                "AWS_SESSION_TOKEN",
                                "AWS_ENDPOINT_URL",
                                {"AWS_DEFAULT_REGION", "AWS_REGION"}};
static const gv_s3_names s3 = {
    "S3_ACCESS_KEY_ID", "S3_SECRET_ACCESS_KEY", "S3_SESSION_TOKEN", "S3_ENDPOINT", {"S3_REGION"}};
static const gv_s3_names oss = {
    "OSS_ACCESS_KEY_ID", "OSS_ACCESS_KEY_SECRET", "OSS_SESSION_TOKEN", "OSS_ENDPOINT", {"OSS_REGION"}};
static const gv_s3_names gcs = {
    "GCS_ACCESS_KEY_ID", "GCS_SECRET_ACCESS_KEY", "GCS_SESSION_TOKEN", "GCS_ENDPOINT", {"GCS_REGION"}};

static void choose_provider(gv_s3_service *self) {
    static const gv_s3_names *const amazon[] = {&s3, &aws, &oss, NULL};
    static const gv_s3_names *const alibaba[] = {&oss, &aws, &s3, NULL};
    static const gv_s3_names *const google[] = {&gcs, &s3, &aws, &oss, NULL};
    const char *root = self->service.root;
    if (gv_url_has_scheme(root, "oss")) {
        self->provider = GV_S3_ALIBABA;
        self->names = alibaba;
    } else if (gv_url_has_scheme(root, "gs") || gv_url_has_scheme(root, "gcs")) {
        self->provider = GV_S3_GOOGLE;
        self->names = google;
    } else {
        self->provider = GV_S3_AMAZON;
        self->names = amazon;
    }
}

/* What the environment holds for Amazon is no concern of Google's. */
static bool inherits(const gv_s3_service *self, const gv_s3_names *names) {
    return names && (self->provider != GV_S3_GOOGLE || names == &gcs);
}

static gv_status check_pair(gv_context *context, const gv_credentials *found, const char *key,
                            const char *secret) {
    if (!found->key != !found->secret || (found->token && !found->key)) {
        return gv_fail(context, GV_ARGUMENT_ERROR, "NoCredentials",
                       "The credentials are incomplete: set both %s and %s", key, secret);
    }
    return GV_OK;
}

static gv_status read_environment(const gv_s3_service *self, gv_context *context, gv_arena *arena,
                                  gv_credentials *found) {
    if (self->provider == GV_S3_GOOGLE) {
        GV_TRY(gv_setting_inherit(arena, GV_NAMES("GCS_BEARER_TOKEN", "GOOGLE_OAUTH_ACCESS_TOKEN"),
                                  &found->bearer));
    }
    for (const gv_s3_names *const *names = self->names; inherits(self, *names) && !found->key; names++) {
        GV_TRY(gv_setting_inherit(arena, GV_NAMES((*names)->key), &found->key));
        if (found->key) {
            GV_TRY(gv_setting_inherit(arena, GV_NAMES((*names)->secret), &found->secret));
            GV_TRY(gv_setting_inherit(arena, GV_NAMES((*names)->token), &found->token));
            GV_TRY(check_pair(context, found, (*names)->key, (*names)->secret));
        }
    }
    return GV_OK;
}

static gv_status read_profile(const gv_s3_service *self, gv_context *context, gv_arena *arena,
                              gv_credentials *found) {
    gv_profile profile;
    GV_TRY(gv_profile_read(context, arena, self->profile, &profile));
    if (!profile.exists && strcmp(self->profile, "default") != 0) {
        return gv_fail(context, GV_IO_ERROR, "NoCredentials",
                       "The AWS profile '%s' is in neither the credentials file nor the config file",
                       self->profile);
    }
    if (profile.indirection && !profile.credentials.key) {
        return gv_fail(context, GV_IO_ERROR, "NoCredentials",
                       "The AWS profile '%s' uses %s, which Gravel does not follow. Put its keys in the "
                       "environment with `aws configure export-credentials --format env`",
                       self->profile, profile.indirection);
    }
    *found = profile.credentials;
    return check_pair(context, found, "aws_access_key_id", "aws_secret_access_key");
}

gv_status gv_s3_find_credentials(gv_service *service, gv_context *context, gv_arena *arena,
                                 gv_credentials *found) {
    const gv_s3_service *self = (gv_s3_service *)service;
    const gv_s3_names *own = self->names[0];
    if (service->kind == GV_CREDENTIALS_INSTANCE) {
        return gv_instance_credentials(context, arena, found);
    }
    if (service->kind == GV_CREDENTIALS_EXPLICIT) {
        return gv_fail(context, GV_ARGUMENT_ERROR, "NoCredentials",
                       "CREDENTIALS_KIND='Explicit' needs the options %s and %s", own->key, own->secret);
    }
    if (!self->names_profile) {
        GV_TRY(read_environment(self, context, arena, found));
    }
    if (!found->key && !found->bearer && self->profile) {
        GV_TRY(read_profile(self, context, arena, found));
    }
    if (!found->key && !found->bearer) {
        return gv_fail(
            context, GV_IO_ERROR, "NoCredentials",
            "There are no credentials for %s. Set %s and %s as options or in the environment, or use "
            "CREDENTIALS_KIND='Anonymous' for public data",
            service->root, own->key, own->secret);
    }
    return GV_OK;
}

static bool host_ends_with(const char *endpoint, const char *suffix) {
    const char *host = gv_url_split(endpoint).host;
    size_t length = strcspn(host, ":/");
    return length >= strlen(suffix) &&
           strncasecmp(host + length - strlen(suffix), suffix, strlen(suffix)) == 0;
}

/* Where a bucket's name can be put before the host's. Not so for an IP address or a name of one label, nor
 * for a bucket that is no label: a dot in it would fall outside the wildcard certificate. */
static bool takes_bucket_label(const char *endpoint, const char *bucket) {
    const char *host = gv_url_split(endpoint).host;
    size_t length = strcspn(host, ":/");
    return *host != '[' && strspn(host, "0123456789.") < length && memchr(host, '.', length) &&
           !bucket[strspn(bucket, "abcdefghijklmnopqrstuvwxyz0123456789-")];
}

gv_status gv_s3_set_region(gv_s3_service *self, const char *region) {
    gv_arena *arena = &self->service.arena;
    bool is_in_china = strncmp(region, "cn-", strlen("cn-")) == 0;
    const char *endpoint = self->endpoint ? self->endpoint
                                          : gv_arena_printf(arena, "https://s3.%s.amazonaws.com%s", region,
                                                            is_in_china ? ".cn" : "");
    gv_s3_address *address = gv_arena_new(arena, gv_s3_address);
    GV_NEED(endpoint && address);
    const char *host = gv_url_split(endpoint).host;
    bool has_path_style =
        self->has_given_style ? self->has_path_style : !takes_bucket_label(endpoint, self->bucket);
    address->region = region;
    GV_NEED(address->base = has_path_style ? gv_arena_printf(arena, "%s/%s", endpoint, self->bucket)
                                           : gv_arena_printf(arena, "%.*s%s.%s", (int)(host - endpoint),
                                                             endpoint, self->bucket, host));
    self->address = address;
    return GV_OK;
}

/* The region that a provider's own endpoint names, as in "s3.eu-west-1.amazonaws.com",
 * "s3-eu-west-1.amazonaws.com", "oss-cn-beijing-internal.aliyuncs.com" or "s3.oss-cn-beijing.aliyuncs.com".
 */
static const char *implied_region(gv_arena *arena, const char *endpoint) {
    bool is_alibaba = host_ends_with(endpoint, ".aliyuncs.com");
    if (host_ends_with(endpoint, "storage.googleapis.com")) {
        return "auto";
    }
    if (!is_alibaba && !host_ends_with(endpoint, ".amazonaws.com") &&
        !host_ends_with(endpoint, ".amazonaws.com.cn")) {
        return "us-east-1";
    }
    const char *host = gv_url_split(endpoint).host;
    const char *end = strcasestr(host, is_alibaba ? ".aliyuncs.com" : ".amazonaws.com");
    const char *dot = memrchr(host, '.', (size_t)(end - host));
    const char *start = dot ? dot + 1 : host;
    if (is_alibaba) {
        const char *internal = strstr(start, "-internal.");
        return strncmp(start, "oss-", strlen("oss-")) == 0
                   ? gv_arena_text(arena, start, (size_t)((internal ? internal : end) - start))
                   : "oss-cn-hangzhou";
    }
    start += strncmp(start, "s3-", strlen("s3-")) == 0 ? strlen("s3-") : 0;
    return memchr(start, '-', (size_t)(end - start)) ? gv_arena_text(arena, start, (size_t)(end - start))
                                                     : "us-east-1";
}

static gv_status take_options(gv_s3_service *self, gv_context *context, gv_options *options,
                              gv_credentials *given, const char **region) {
    gv_arena *arena = &self->service.arena;
    for (const gv_s3_names *const *each = self->names; *each; each++) {
        const gv_s3_names *names = *each;
        GV_TRY(gv_setting_take(context, arena, options, GV_NAMES(names->key), &given->key));
        GV_TRY(gv_setting_take(context, arena, options, GV_NAMES(names->secret), &given->secret));
        GV_TRY(gv_setting_take(context, arena, options, GV_NAMES(names->token), &given->token));
        GV_TRY(gv_setting_take(context, arena, options, GV_NAMES(names->endpoint), &self->endpoint));
        GV_TRY(gv_setting_take(context, arena, options, names->regions, region));
    }
    GV_TRY(gv_setting_take(context, arena, options, GV_NAMES("ENDPOINT_OVERRIDE"), &self->endpoint));
    GV_TRY(gv_setting_take(context, arena, options, GV_NAMES("AWS_PROFILE"), &self->profile));
    self->names_profile = self->profile;
    if (self->provider == GV_S3_GOOGLE) {
        GV_TRY(gv_setting_take(context, arena, options, GV_NAMES("GCS_BEARER_TOKEN", "BEARER_TOKEN"),
                               &given->bearer));
    }
    int style = -1;
    GV_TRY(gv_options_choice(context, options, "S3_URL_STYLE", GV_NAMES("vhost", "path"), &style));
    self->has_path_style = style == 1;
    self->has_given_style = gv_options_take(options, "PATH_STYLE") || style >= 0;
    GV_TRY(gv_options_boolean(context, options, "PATH_STYLE", &self->has_path_style));
    return check_pair(context, given, self->names[0]->key, self->names[0]->secret);
}

static gv_status inherit_settings(gv_s3_service *self, gv_context *context, const char **region) {
    gv_arena *arena = &self->service.arena;
    if (self->provider == GV_S3_AMAZON) {
        GV_TRY(gv_setting_inherit(arena, GV_NAMES("AWS_ENDPOINT_URL_S3"), &self->endpoint));
    }
    for (const gv_s3_names *const *names = self->names; inherits(self, *names); names++) {
        GV_TRY(gv_setting_inherit(arena, GV_NAMES((*names)->endpoint), &self->endpoint));
        GV_TRY(gv_setting_inherit(arena, (*names)->regions, region));
    }
    if (self->provider == GV_S3_GOOGLE) {
        return GV_OK;
    }
    GV_TRY(gv_setting_inherit(arena, GV_NAMES("ENDPOINT_OVERRIDE"), &self->endpoint));
    GV_TRY(gv_setting_inherit(arena, GV_NAMES("AWS_PROFILE"), &self->profile));
    self->profile = self->profile ? self->profile : "default";
    if ((!self->endpoint || !*region) && (self->provider == GV_S3_AMAZON || self->names_profile)) {
        gv_profile profile;
        GV_TRY(gv_profile_read(context, arena, self->profile, &profile));
        self->endpoint = self->endpoint ? self->endpoint : profile.endpoint;
        *region = *region ? *region : profile.region;
    }
    return GV_OK;
}

static gv_status settle_endpoint(gv_s3_service *self, gv_context *context, const char *region) {
    gv_arena *arena = &self->service.arena;
    if (!self->endpoint && self->provider == GV_S3_GOOGLE) {
        self->endpoint = "storage.googleapis.com";
    }
    if (!self->endpoint && self->provider == GV_S3_ALIBABA) {
        if (!region) {
            return gv_fail(context, GV_ARGUMENT_ERROR, "InvalidOption",
                           "%s needs its endpoint, such as ENDPOINT_OVERRIDE='oss-cn-hangzhou.aliyuncs.com'",
                           self->service.root);
        }
        bool has_prefix = strncmp(region, "oss-", strlen("oss-")) == 0;
        GV_NEED(self->endpoint =
                    gv_arena_printf(arena, "%s%s.aliyuncs.com", has_prefix ? "" : "oss-", region));
    }
    return self->endpoint ? gv_endpoint_normalise(context, arena, &self->endpoint) : GV_OK;
}

gv_status gv_s3_configure(gv_s3_service *self, gv_context *context, gv_options *options) {
    gv_arena *arena = &self->service.arena;
    const char *bucket = gv_url_split(self->service.root).user;
    GV_TRY(gv_label_copy(context, arena, "bucket", bucket, strlen(bucket), &self->bucket));
    choose_provider(self);
    gv_credentials given = {0};
    const char *region = NULL;
    GV_TRY(take_options(self, context, options, &given, &region));
    self->has_given_region = region;
    GV_TRY(inherit_settings(self, context, &region));
    if (region) {
        GV_TRY(gv_label_copy(context, arena, "region", region, strlen(region), &region));
    }
    GV_TRY(settle_endpoint(self, context, region));
    if (!region) {
        GV_NEED(region = implied_region(arena, self->endpoint ? self->endpoint : ""));
    }
    GV_TRY(gv_s3_set_region(self, region));
    return gv_service_authorise(&self->service, context, options, &given);
}
