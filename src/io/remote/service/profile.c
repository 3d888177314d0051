/* Both files are lines of `name = value` under `[section]` headings. The credentials file wins. */
#include "io/remote/service/profile.h"

#include <stdlib.h>
#include <strings.h>

#include "io/local.h"

#define BLANKS " \t\r"

static char *trim(char *text) {
    text += strspn(text, BLANKS);
    for (char *end = text + strlen(text); end > text && strchr(BLANKS, end[-1]); end--) {
        end[-1] = '\0';
    }
    return text;
}

static void take_setting(gv_profile *profile, const char *name, const char *value) {
    const struct {
        const char *name;
        const char **into;
        const char *text;
    } settings[] = {
        {"aws_access_key_id", &profile->credentials.key, value},
        {"aws_secret_access_key", &profile->credentials.secret, value},
        {"aws_session_token", &profile->credentials.token, value},
        {"region", &profile->region, value},
        {"endpoint_url", &profile->endpoint, value},
        {"role_arn", &profile->indirection, name},
        {"credential_process", &profile->indirection, name},
        {"sso_session", &profile->indirection, name},
        {"sso_start_url", &profile->indirection, name},
    };
    for (size_t i = 0; *value && i < GV_COUNT_OF(settings); i++) {
        if (strcasecmp(settings[i].name, name) == 0) {
            *settings[i].into = settings[i].text;
        }
    }
}

static bool heads_profile(char *heading, const char *name) {
    heading[strcspn(heading, "]")] = '\0';
    heading = trim(heading);
    if (strncmp(heading, "profile ", strlen("profile ")) == 0) {
        heading = trim(heading + strlen("profile "));
    }
    return strcmp(heading, name) == 0;
}

static void parse(char *text, const char *name, gv_profile *profile) {
    bool is_inside = false;
    for (char *line; (line = strsep(&text, "\n"));) {
        line = trim(line);
        char *equals = strchr(line, '=');
        if (*line == '[') {
            is_inside = heads_profile(line + 1, name);
            profile->exists |= is_inside;
        } else if (is_inside && equals) {
            *equals = '\0';
            take_setting(profile, trim(line), trim(equals + 1));
        }
    }
}

static gv_status read_file(gv_context *context, gv_arena *arena, const char *path, const char *name,
                           gv_profile *profile) {
    gv_file_system *local = gv_local_file_system();
    gv_path_kind kind;
    if (local->class->inspect(local, context, path, &kind) != GV_OK || kind != GV_PATH_FILE) {
        return GV_OK;
    }
    gv_status status = GV_OK;
    gv_file *file = NULL;
    GV_TRY_DONE(local->class->open(local, context, path, &file));
    char *text = gv_arena_zeroed(arena, file->size + 1);
    GV_NEED_DONE(text);
    GV_TRY_DONE(gv_file_read(file, context, 0, file->size, text));
    parse(text, name, profile);
done:
    gv_file_close(file);
    return status;
}

gv_status gv_profile_read(gv_context *context, gv_arena *arena, const char *name, gv_profile *profile) {
    const char *config = getenv("AWS_CONFIG_FILE");
    const char *credentials = getenv("AWS_SHARED_CREDENTIALS_FILE");
    *profile = (gv_profile){0};
    GV_TRY(read_file(context, arena, config ? config : "~/.aws/config", name, profile));
    return read_file(context, arena, credentials ? credentials : "~/.aws/credentials", name, profile);
}
