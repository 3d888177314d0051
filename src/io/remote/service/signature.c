/* libcurl can sign for S3, but which URLs it signs rightly depends on its version. */
#include "io/remote/service/signature.h"

#include "io/remote/service/digest.h"

#define ALGORITHM "AWS4-HMAC-SHA256"

static const char *header_value(const gv_signed_request *request, const char *name) {
    for (const gv_pair *header = request->headers; header->name; header++) {
        if (strcmp(header->name, name) == 0) {
            return header->value;
        }
    }
    return "";
}

static const char *join_header_names(gv_arena *arena, const gv_pair *headers) {
    gv_buffer names = gv_buffer_make(arena->memory);
    for (const gv_pair *header = headers; header->name; header++) {
        gv_buffer_printf(&names, "%s%s", header == headers ? "" : ";", header->name);
    }
    return gv_text_from_buffer(arena, &names);
}

static gv_status hash_canonical_request(gv_arena *arena, const gv_signed_request *request,
                                        const char *header_names, gv_digest *digest) {
    const char *query = gv_url_query(arena, request->parameters);
    GV_NEED(query);
    gv_buffer lines = gv_buffer_make(arena->memory);
    gv_buffer_printf(&lines, "%s\n%s\n%s\n", request->method, request->path, query);
    for (const gv_pair *header = request->headers; header->name; header++) {
        gv_buffer_printf(&lines, "%s:%s\n", header->name, header->value);
    }
    gv_buffer_printf(&lines, "\n%s\n%s", header_names, header_value(request, "x-amz-content-sha256"));
    const char *text = gv_text_from_buffer(arena, &lines);
    GV_NEED(text);
    return gv_digest_hash(text, strlen(text), digest);
}

gv_status gv_sign_s3(gv_arena *arena, const gv_signed_request *request, const char *region, const char *key,
                     const char *secret, const char **authorization) {
    gv_pairs_sort(request->headers);
    const char *time = header_value(request, "x-amz-date");
    const char *day = gv_arena_text(arena, time, strcspn(time, "T"));
    const char *header_names = join_header_names(arena, request->headers);
    const char *first_key = gv_arena_printf(arena, "AWS4%s", secret);
    GV_NEED(day && header_names && first_key);
    const char *scope = gv_arena_printf(arena, "%s/%s/s3/aws4_request", day, region);
    GV_NEED(scope);

    gv_digest digest;
    GV_TRY(hash_canonical_request(arena, request, header_names, &digest));
    const char *summary =
        gv_arena_printf(arena, ALGORITHM "\n%s\n%s\n%s", time, scope, gv_digest_hexadecimal(&digest).text);
    GV_NEED(summary);
    GV_TRY(gv_digest_sign(first_key, strlen(first_key), day, &digest));
    const char *const steps[] = {region, "s3", "aws4_request", summary};
    for (size_t i = 0; i < GV_COUNT_OF(steps); i++) {
        gv_digest step_key = digest;
        GV_TRY(gv_digest_sign(step_key.bytes, sizeof step_key.bytes, steps[i], &digest));
    }
    GV_NEED(*authorization =
                gv_arena_printf(arena, ALGORITHM " Credential=%s/%s, SignedHeaders=%s, Signature=%s", key,
                                scope, header_names, gv_digest_hexadecimal(&digest).text));
    return GV_OK;
}

static const char *azure_summary(gv_arena *arena, const gv_signed_request *request, const char *account) {
    static const char *const standard_headers[] = {"content-encoding",
                                                   "content-language",
                                                   "content-length",
                                                   "content-md5",
                                                   "content-type",
                                                   "date",
                                                   "if-modified-since",
                                                   "if-match",
                                                   "if-none-match",
                                                   "if-unmodified-since",
                                                   "range"};
    gv_pairs_sort(request->headers);
    gv_pairs_sort(request->parameters);
    gv_buffer lines = gv_buffer_make(arena->memory);
    gv_buffer_printf(&lines, "%s\n", request->method);
    for (size_t i = 0; i < GV_COUNT_OF(standard_headers); i++) {
        gv_buffer_printf(&lines, "%s\n", header_value(request, standard_headers[i]));
    }
    for (const gv_pair *header = request->headers; header->name; header++) {
        if (strncmp(header->name, "x-ms-", strlen("x-ms-")) == 0) {
            gv_buffer_printf(&lines, "%s:%s\n", header->name, header->value);
        }
    }
    gv_buffer_printf(&lines, "/%s%s", account, request->path);
    for (const gv_pair *parameter = request->parameters; parameter->name; parameter++) {
        gv_buffer_printf(&lines, "\n%s:%s", parameter->name, parameter->value);
    }
    return gv_text_from_buffer(arena, &lines);
}

gv_status gv_sign_azure(gv_context *context, gv_arena *arena, const gv_signed_request *request,
                        const char *account, const char *key, const char **authorization) {
    const char *summary = azure_summary(arena, request, account);
    uint8_t *key_bytes = gv_arena_allocate(arena, strlen(key));
    GV_NEED(summary && key_bytes);
    size_t key_size;
    if (!gv_base64_decode(key, key_bytes, &key_size)) {
        return gv_fail(context, GV_ARGUMENT_ERROR, "InvalidOption",
                       "The Azure account key is not Base64. Copy all of it into AZURE_STORAGE_KEY");
    }
    gv_digest digest;
    GV_TRY(gv_digest_sign(key_bytes, key_size, summary, &digest));
    GV_NEED(*authorization =
                gv_arena_printf(arena, "SharedKey %s:%s", account, gv_digest_base64(&digest).text));
    return GV_OK;
}
