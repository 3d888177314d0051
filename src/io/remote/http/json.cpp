/* A shim over simdjson. */
#include "io/remote/http/json.h"

#include <simdjson.h>

bool gv_json_text_field(const char *json, const char *name, char *text) {
    simdjson::dom::parser parser;
    std::string_view field;
    if (parser.parse(json, strlen(json))[name].get(field) != simdjson::SUCCESS) {
        return false;
    }
    text[field.copy(text, field.size())] = '\0';
    return true;
}
