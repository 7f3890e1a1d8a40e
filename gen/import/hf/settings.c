#include "import/hf/settings.h"

#include <string.h>

/* A null is returned only if no name has another value. */
static const JsonValue *member_of(const JsonValue *object, const char *keys) {
    const JsonValue *found = NULL;
    for (; *keys && (!found || found->kind == JSON_NULL); keys += strspn(keys, " ")) {
        char key[64];
        snprintf(key, sizeof key, "%.*s", (int)strcspn(keys, " "), keys);
        found = json_member(object, key) ? json_member(object, key) : found;
        keys += strlen(key);
    }
    return found;
}

const JsonValue *hf_find(HfSettings settings, const char *keys) {
    const JsonValue *value = member_of(settings.object, keys);
    value = value ? value : member_of(settings.defaults, keys);
    return value && value->kind != JSON_NULL ? value : NULL;
}

Location hf_place(HfSettings settings, const char *keys) {
    const JsonValue *value = member_of(settings.object, keys);
    return value ? value->at : settings.object ? settings.object->at : NOWHERE;
}

const JsonValue *hf_value(HfSettings settings, const char *keys, JsonKind kind) {
    static const char *const kinds[] = {[JSON_BOOL] = "true or false",
                                        [JSON_NUMBER] = "a number",
                                        [JSON_STRING] = "text in quotes",
                                        [JSON_ARRAY] = "a list, in [ ]",
                                        [JSON_OBJECT] = "an object, in { }"};
    const JsonValue *value = hf_find(settings, keys);
    if (value && value->kind != kind) {
        diag_error(settings.importer->diag, value->at, "%s takes %s", value->key, kinds[kind]);
        return NULL;
    }
    return value;
}

HfSettings hf_object(HfSettings settings, const char *keys) {
    return (HfSettings){.importer = settings.importer,
                        .object = hf_value(settings, keys, JSON_OBJECT)};
}

int64_t hf_count(HfSettings settings, const char *keys, int64_t otherwise) {
    const JsonValue *value = hf_find(settings, keys);
    const int minimum = otherwise == 0 || otherwise == -1 ? (int)otherwise : 1;
    int64_t count = otherwise;
    if (!value && otherwise == HF_REQUIRED) {
        diag_error(settings.importer->diag, hf_place(settings, keys), "this object needs \"%.*s\"",
                   (int)strcspn(keys, " "), keys);
        return 1;
    }
    if (value && (!json_integer(value, &count) || count < minimum || count > HF_MAX_COUNT)) {
        diag_error(settings.importer->diag, value->at, "%s takes a whole number from %d to 2^24",
                   value->key, minimum);
        return 1;
    }
    return count;
}

bool hf_flag(HfSettings settings, const char *keys, bool otherwise) {
    const JsonValue *value = hf_value(settings, keys, JSON_BOOL);
    return value ? value->number != 0 : otherwise;
}

const char *hf_text(HfSettings settings, const char *keys, const char *otherwise) {
    const JsonValue *value = hf_value(settings, keys, JSON_STRING);
    return value ? value->text : otherwise;
}

bool hf_is_empty(const JsonValue *value) {
    return !value || value->kind == JSON_NULL || (value->kind == JSON_BOOL && value->number == 0) ||
           (value->kind >= JSON_ARRAY && value->count == 0);
}

void hf_check_members(HfSettings settings, const char *known) {
    for (size_t i = 0;
         settings.object && settings.object->kind == JSON_OBJECT && i < settings.object->count;
         ++i) {
        const JsonValue *member = &settings.object->items[i];
        if (!hf_is_empty(member) && !import_among(member->key, known)) {
            diag_error(settings.importer->diag, member->key_at,
                       "unknown setting '%s', which may change what is computed", member->key);
            diag_note(settings.importer->diag, member->key_at, "if it does not, remove it");
        }
    }
}

void hf_unsupported(HfSettings settings, const char *keys, const char *reason) {
    const JsonValue *value = hf_find(settings, keys);
    const bool has_text = value && value->kind < JSON_ARRAY;
    diag_error(settings.importer->diag, hf_place(settings, keys),
               "cannot carry over %s%.*s%s%.100s: %s", value ? "" : "the lack of ",
               (int)strcspn(value ? value->key : keys, " "), value ? value->key : keys,
               has_text ? " = " : "", has_text ? value->text : "", reason);
}
