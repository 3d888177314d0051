/* Walks a document with simdjson's On-Demand parser, which leaves numbers as text so that none is rounded. */
#include "format/json/events.h"

#include <simdjson.h>

namespace {

using simdjson::error_code;

/* A parser that grew past this is not kept for the next text. */
constexpr size_t kept_capacity = size_t{1} << 20;
constexpr error_code stopped = simdjson::UNEXPECTED_ERROR;
constexpr const char *spaces = " \t\r\n";

struct walker {
    gv_json_listener listen;
    void *state;
    const char *end;

    error_code tell(gv_json_event event, std::string_view text = {}) const {
        return listen(state, event, text.data(), text.size()) ? simdjson::SUCCESS : stopped;
    }

    error_code walk_array(simdjson::ondemand::array array) const {
        SIMDJSON_TRY(tell(GV_JSON_OPEN));
        for (auto element : array) {
            SIMDJSON_TRY(element.error());
            SIMDJSON_TRY(walk(element.value_unsafe()));
        }
        return tell(GV_JSON_CLOSE_ARRAY);
    }

    error_code walk_object(simdjson::ondemand::object object) const {
        SIMDJSON_TRY(tell(GV_JSON_OPEN));
        for (auto member : object) {
            std::string_view key;
            SIMDJSON_TRY(member.unescaped_key().get(key));
            SIMDJSON_TRY(tell(GV_JSON_KEY, key));
            SIMDJSON_TRY(walk(member.value_unsafe().value()));
        }
        return tell(GV_JSON_CLOSE_OBJECT);
    }

    /* For a document or a value within one. */
    template <typename node> error_code walk_as(node &value, std::string_view token) const {
        if (token.front() == '[') {
            simdjson::ondemand::array array;
            SIMDJSON_TRY(value.get_array().get(array));
            return walk_array(array);
        }
        if (token.front() == '{') {
            simdjson::ondemand::object object;
            SIMDJSON_TRY(value.get_object().get(object));
            return walk_object(object);
        }
        if (token.front() == '"') {
            std::string_view text;
            SIMDJSON_TRY(value.get_string().get(text));
            return tell(GV_JSON_STRING, text);
        }
        while (token.size() > 1 && static_cast<unsigned char>(token.back()) <= ' ') {
            token.remove_suffix(1);
        }
        return tell(GV_JSON_WORD, token);
    }

    /* Unbalanced brackets lead the parser to a token at the end of the text, whose length means nothing. */
    error_code walk(simdjson::ondemand::value &value) const {
        std::string_view token = value.raw_json_token();
        return token.data() >= end || token.empty() || token.size() > static_cast<size_t>(end - token.data())
                   ? simdjson::TAPE_ERROR
                   : walk_as(value, token);
    }

    error_code walk_text(simdjson::ondemand::parser &parser, std::string_view text) const {
        simdjson::ondemand::document document;
        SIMDJSON_TRY(
            parser.iterate(text.data(), text.size(), text.size() + simdjson::SIMDJSON_PADDING).get(document));
        text.remove_prefix(text.find_first_not_of(spaces));
        SIMDJSON_TRY(walk_as(document, text));
        bool is_word = text.front() != '[' && text.front() != '{' && text.front() != '"';
        return is_word || document.current_location().error() ? simdjson::SUCCESS
                                                              : simdjson::TRAILING_CONTENT;
    }
};

const char *explain(error_code error) {
    switch (error) {
    case simdjson::UNESCAPED_CHARS:
        return "a string holds a raw line end or control character";
    case simdjson::UNCLOSED_STRING:
        return "a string is not closed";
    case simdjson::STRING_ERROR:
        return "a string has a bad escape";
    case simdjson::TRAILING_CONTENT:
        return "more text follows the value";
    default:
        return "a bracket, comma, colon or quoted key is missing or out of place";
    }
}

} // namespace

gv_json_outcome gv_json_walk(const char *text, size_t length, gv_json_listener listen, void *state,
                             const char **reason) {
    thread_local simdjson::ondemand::parser parser;
    error_code error = walker{listen, state, text + length}.walk_text(parser, {text, length});
    if (parser.capacity() > kept_capacity) {
        parser = simdjson::ondemand::parser();
    }
    switch (error) {
    case simdjson::SUCCESS:
        return GV_JSON_DONE;
    case stopped:
        return GV_JSON_STOPPED;
    case simdjson::MEMALLOC:
        return GV_JSON_NO_MEMORY;
    case simdjson::UTF8_ERROR:
        return GV_JSON_NOT_UTF8;
    default:
        *reason = explain(error);
        return GV_JSON_MALFORMED;
    }
}
