/* Signatures against the providers' published examples, and the URLs that their real hosts would be sent.
 * No request is made. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "io/remote/call.h"
#include "io/remote/service/signature.h"

#define EMPTY_HASH "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
#define PAIRS(...) ((gv_pair[]){__VA_ARGS__, {0}})
#define EXAMPLE_HEADERS                                                                                      \
    {"x-amz-date", "20130524T000000Z"}, {                                                                    \
        "host", "examplebucket.s3.amazonaws.com"                                                             \
    }

static gv_context context;
static gv_arena arena;

static int set_up(void **state) {
    (void)state;
    clearenv();
    setenv("AWS_CONFIG_FILE", "", true);
    setenv("AWS_SHARED_CREDENTIALS_FILE", "", true);
    context.memory = gv_memory_create(0);
    arena = gv_arena_make(context.memory);
    return gv_network_load(&context) != GV_OK;
}

static int tear_down(void **state) {
    (void)state;
    gv_arena_free(&arena);
    assert_int_equal(gv_memory_used(context.memory), 0);
    gv_memory_release(context.memory);
    return 0;
}

static void check_signature(const char *method, const char *key, gv_pair *parameters, gv_pair *headers,
                            const char *expected) {
    gv_signed_request request = {method, gv_url_encode(&arena, key, "/"), parameters, headers};
    const char *authorization;
    assert_int_equal(gv_sign_s3(&arena, &request, "us-east-1", "AKIAIOSFODNN7EXAMPLE",
                                "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", &authorization),
                     GV_OK);
    assert_string_equal(strrchr(authorization, '=') + 1, expected);
}

/* The four in Amazon's "Signature Calculations for the Authorization Header". */
static void amazons_examples(void **state) {
    (void)state;
    gv_pair no_body = {"x-amz-content-sha256", EMPTY_HASH};
    check_signature("GET", "/test.txt", PAIRS({0}), PAIRS(EXAMPLE_HEADERS, no_body, {"range", "bytes=0-9"}),
                    "f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41");
    check_signature(
        "PUT", "/test$file.text", PAIRS({0}),
        PAIRS(EXAMPLE_HEADERS, {"date", "Fri, 24 May 2013 00:00:00 GMT"},
              {"x-amz-storage-class", "REDUCED_REDUNDANCY"},
              {"x-amz-content-sha256", "44ce7dd67c959e0d3524ffac1771dfbba87d2b6b4b4e99e42034a8b803f8b072"}),
        "98ad721746da40c64f1a55b78f14c238d841ea1380cd77a1b5971af0ece108bd");
    check_signature("GET", "/", PAIRS({"lifecycle", ""}), PAIRS(EXAMPLE_HEADERS, no_body),
                    "fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543");
    check_signature("GET", "/", PAIRS({"prefix", "J"}, {"max-keys", "2"}), PAIRS(EXAMPLE_HEADERS, no_body),
                    "34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7");
}

typedef struct address_case {
    const char *location;
    gv_pair option;
    const char *url;
    const char *credential; /* A part of the Authorization header. */
} address_case;

static gv_option option_of(const gv_pair *pair) {
    return (gv_option){pair->name, &pair->value, 1};
}

static gv_status check_address(const address_case *each) {
    static const gv_pair keys[] = {
        {"AWS_ACCESS_KEY_ID", "k"}, {"AWS_SECRET_ACCESS_KEY", "s"}, {"AZURE_STORAGE_KEY", "aw=="}};
    gv_option items[] = {option_of(&keys[0]), option_of(&keys[1]), option_of(&keys[2]),
                         option_of(&each->option)};
    gv_options options = {items, GV_COUNT_OF(items) - !each->option.name};
    gv_service *service = NULL;
    gv_status status = (each->location[0] == 'a' ? gv_azure_service_open : gv_s3_service_open)(
        &context, each->location, &options, &service);
    if (status == GV_OK) {
        gv_remote_call call;
        gv_call_init(&call, service, "GET", "read", each->location);
        call.credentials = service->credentials;
        status = service->class->prepare(service, &context, &call);
        if (status == GV_OK) {
            assert_string_equal(call.transfer.url, each->url);
            assert_non_null(strstr(call.transfer.headers->data, each->credential));
        }
        gv_call_free(&call);
    }
    gv_service_close(service);
    return status;
}

#define ENDPOINT(host)                                                                                       \
    { "ENDPOINT_OVERRIDE", host }

static const address_case addresses[] = {
    {"s3://b/k=1/a b+é", {0}, "https://b.s3.us-east-1.amazonaws.com/k%3D1/a%20b%2B%C3%A9", "/us-east-1/s3/"},
    {"s3://b/a//../k",
     {"S3_REGION", "eu-west-1"},
     "https://b.s3.eu-west-1.amazonaws.com/a//../k",
     "/eu-west-1/"},
    {"s3://b/k", {"AWS_REGION", "cn-north-1"}, "https://b.s3.cn-north-1.amazonaws.com.cn/k", "/cn-north-1/"},
    {"s3://a.b/k", {0}, "https://s3.us-east-1.amazonaws.com/a.b/k", "/us-east-1/"},
    {"s3://b/k", {"PATH_STYLE", "true"}, "https://s3.us-east-1.amazonaws.com/b/k", "/us-east-1/"},
    {"s3://b/k", ENDPOINT("s3.amazonaws.com"), "https://b.s3.amazonaws.com/k", "/us-east-1/"},
    {"s3://b/k", ENDPOINT("s3-eu-west-1.amazonaws.com"), "https://b.s3-eu-west-1.amazonaws.com/k",
     "/eu-west-1/"},
    {"s3://b/k", ENDPOINT("s3.dualstack.ap-south-1.amazonaws.com/"),
     "https://b.s3.dualstack.ap-south-1.amazonaws.com/k", "/ap-south-1/"},
    {"s3://b/k", ENDPOINT("s3-accelerate.amazonaws.com"), "https://b.s3-accelerate.amazonaws.com/k",
     "/us-east-1/"},
    {"s3://b/k", ENDPOINT("http://minio:9000"), "http://minio:9000/b/k", "/us-east-1/"},
    {"s3://b/k", ENDPOINT("http://[::1]:9000"), "http://[::1]:9000/b/k", "/us-east-1/"},
    {"oss://b/k", ENDPOINT("oss-cn-beijing.aliyuncs.com"), "https://b.oss-cn-beijing.aliyuncs.com/k",
     "/oss-cn-beijing/s3/"},
    {"oss://b/k", ENDPOINT("s3.oss-cn-beijing-internal.aliyuncs.com"),
     "https://b.s3.oss-cn-beijing-internal.aliyuncs.com/k", "/oss-cn-beijing/"},
    {"oss://b/k", {"OSS_REGION", "cn-shanghai"}, "https://b.oss-cn-shanghai.aliyuncs.com/k", "/cn-shanghai/"},
    {"gs://b/k", {0}, "https://b.storage.googleapis.com/k", "/auto/s3/"},
    {"gs://a_b/k", {0}, "https://storage.googleapis.com/a_b/k", "/auto/s3/"},
    {"az://c/a b",
     {"AZURE_STORAGE_ACCOUNT", "me"},
     "https://me.blob.core.windows.net/c/a%20b",
     "SharedKey me:"},
    {"az://c/k",
     {"AZURE_STORAGE_CONNECTION_STRING", "AccountName=me;EndpointSuffix=core.chinacloudapi.cn"},
     "https://me.blob.core.chinacloudapi.cn/c/k",
     "SharedKey me:"},
    {"abfss://c@me.dfs.core.windows.net/k", {0}, "https://me.blob.core.windows.net/c/k", "SharedKey me:"},
};

/* Each is tried with every one of its allocations refused in turn, and then with none. */
static void the_providers_addresses(void **state) {
    (void)state;
    for (size_t i = 0; i < GV_COUNT_OF(addresses); i++) {
        gv_status status = GV_NO_MEMORY;
        for (int64_t successes = 0; status == GV_NO_MEMORY; successes++) {
            gv_memory_fail_after(context.memory, successes);
            status = check_address(&addresses[i]);
        }
        gv_memory_fail_after(context.memory, -1);
        assert_int_equal(status, GV_OK);
    }
}

static void settings_that_name_no_host_are_refused(void **state) {
    (void)state;
    static const address_case cases[] = {
        {"oss://b/k"},
        {"az://c/k"},
        {"s3:///k"},
        {"s3://key:hush@b/k"},
        {"s3://b/k", {"S3_REGION", "a/b"}},
        {"s3://b/k", ENDPOINT("ftp://localhost")},
        {"s3://b/k", ENDPOINT("http://me:hush@localhost")},
    };
    for (size_t i = 0; i < GV_COUNT_OF(cases); i++) {
        assert_int_equal(check_address(&cases[i]), GV_FAILED);
        assert_null(strstr(context.error.message, "hush"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(amazons_examples),
        cmocka_unit_test(the_providers_addresses),
        cmocka_unit_test(settings_that_name_no_host_are_refused),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
