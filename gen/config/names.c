#include "config/names.h"

#include "base/map.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

#define NAME_BYTES "abcdefghijklmnopqrstuvwxyz0123456789_"

/* What follows "NAME_" and "NAME_OP" in templates/host. */
static const char *const library_names[] = {"open", "close", "last_error", "library", "fp8_form"};
static const char *const operation_suffixes[] = {
    "",
    "_args",
    "_workspace",
    "_workspace_bound",
    "_kernel",
    "_pack_a",
    "_pack_a_host",
    "_pack_a_size",
    "_check_a",
    "_check_a_host",
    "_pack_b",
    "_pack_b_host",
    "_pack_b_size",
    "_check_b",
    "_check_b_host",
    "_quantize_a",
    "_quantize_a_host",
};
static const char *const layer_suffixes[] = {"", "_args", "_workspace", "_workspace_bound",
                                             "_route"};

/* Of C and C++, and from the headers that generated code includes. Each has a blank on both sides.
 */
static const char keywords[] =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t"
    " char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr"
    " constinit continue decltype default delete do double dynamic_cast else enum explicit export"
    " extern false float for friend goto if inline int long mutable namespace new noexcept not"
    " not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires"
    " restrict return short signed sizeof static static_assert static_cast struct switch template"
    " this thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned"
    " using virtual void volatile wchar_t while xor xor_eq"
    " size_t ssize_t ptrdiff_t max_align_t nullptr_t intptr_t uintptr_t intmax_t uintmax_t int8_t"
    " int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t int_least8_t int_least16_t"
    " int_least32_t int_least64_t uint_least8_t uint_least16_t uint_least32_t uint_least64_t"
    " int_fast8_t int_fast16_t int_fast32_t int_fast64_t uint_fast8_t uint_fast16_t uint_fast32_t"
    " uint_fast64_t ";

/* Compilers and the C library define these as macros. */
static const char macros[] =
    " complex errno i386 imaginary linux noreturn stderr stdin stdout unix ";

/* What a generated call, or a kernel's argument, has besides the epilogue's inputs. */
static const char call_fields[] =
    " a b c m n k lda ldb ldc size batch groups rows workspace workspace_bytes split_k old_c"
    " cus fp8_form packing ";

/* NAME.h would hide these from a program that has the output folder on its include path. */
static const char system_headers[] =
    " assert complex ctype dirent dlfcn endian errno fcntl features fenv float inttypes limits"
    " locale math memory pthread sched setjmp signal stdalign stdarg stdatomic stdbool stddef"
    " stdint stdio stdlib string strings threads time unistd wchar wctype cuda ";

static bool is_among(Arena *arena, const char *words, const char *word) {
    return strstr(words, arena_format(arena, " %s ", word)) != NULL;
}

bool names_check_section(Arena *arena, Phrase name, Diagnostics *diag) {
    const size_t size = strlen(name.text);
    const size_t sound_size = strspn(name.text, NAME_BYTES);
    if (size == 0 || size > CONFIG_MAX_NAME_BYTES) {
        diag_error(diag, name.at, "a name has from 1 to %d characters", CONFIG_MAX_NAME_BYTES);
        return false;
    }
    if (sound_size == size) {
        return true;
    }
    diag_error(diag, span_location(name, sound_size),
               "'%s' cannot be part of a C name, which has only a to z, digits and _", name.text);
    char *mended = arena_copy(arena, name.text, size);
    bool is_ascii = true;
    for (char *c = mended; *c; ++c) {
        is_ascii = is_ascii && (unsigned char)*c < 0x80;
        *c = (char)(strchr(NAME_BYTES, *c) ? *c : '_');
    }
    if (is_ascii) {
        diag_note(diag, name.at, "'%s' would do", mended);
    }
    return false;
}

static bool has_own_prefix(const char *name) {
    static const char *const prefixes[] = {"ckgen", "ckrt", "cksim"};
    for (size_t i = 0; i < COUNT_OF(prefixes); ++i) {
        const size_t size = strlen(prefixes[i]);
        if (strncmp(name, prefixes[i], size) == 0 && (!name[size] || name[size] == '_')) {
            return true;
        }
    }
    return false;
}

bool names_check_library(Arena *arena, Phrase name, Diagnostics *diag) {
    if (!names_check_section(arena, name, diag)) {
        return false;
    }
    const char *fault = NULL;
    if (!isalpha((unsigned char)name.text[0])) {
        fault = "does not begin with a letter";
    } else if (is_among(arena, keywords, name.text)) {
        fault = "is reserved in C or C++";
    } else if (is_among(arena, system_headers, name.text)) {
        fault = "would make a header that hides the system's";
    } else if (has_own_prefix(name.text)) {
        fault = "is reserved for ckgen's own code";
    }
    if (fault) {
        diag_error(diag, name.at, "the name '%s' %s", name.text, fault);
        diag_note(diag, name.at, "'my_%s' would do", name.text);
    }
    return !fault;
}

static bool is_call_field(Arena *arena, const char *name) {
    static const char *const prefixes[] = {"ld_", "stride_", "step_", "a_", "b_", "c_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); ++i) {
        if (starts_with(name, prefixes[i])) {
            return true;
        }
    }
    return is_among(arena, call_fields, name);
}

bool names_check_field(Arena *arena, Phrase name, Diagnostics *diag) {
    if (!names_check_section(arena, name, diag)) {
        return false;
    }
    const char *fault = NULL;
    if (!isalpha((unsigned char)name.text[0])) {
        fault = "does not begin with a letter";
    } else if (is_among(arena, keywords, name.text) || is_among(arena, macros, name.text)) {
        fault = "is reserved in C or C++";
    } else if (is_call_field(arena, name.text) || has_own_prefix(name.text)) {
        fault = "is reserved for the call's own fields";
    }
    if (fault) {
        diag_error(diag, name.at, "the name '%s' %s", name.text, fault);
        diag_note(diag, name.at, "'my_%s' would do", name.text);
    }
    return !fault;
}

static void report_clash(const char *name, const Operation *operation, const Operation *other,
                         Diagnostics *diag) {
    if (other->alternatives == operation->alternatives) {
        diag_error(diag, operation->at, "two operations of [%s.%s] get the C name %s",
                   operation_kind(operation), operation->section, name);
        diag_note(diag, operation->at, "is one of a problem key's alternatives listed twice?");
    } else if (other->alternatives) {
        diag_error(diag, operation->at, "[%s.%s] and [%s.%s] both need the C name %s",
                   operation_kind(operation), operation->section, operation_kind(other),
                   other->section, name);
        diag_note(diag, other->at, "the other is here; rename one of them");
    } else {
        diag_error(diag, operation->at, "[%s.%s] needs the C name %s, which is reserved",
                   operation_kind(operation), operation->section, name);
        diag_note(diag, operation->at, "rename the section");
    }
}

static bool claim_names(Arena *arena, Map *owners, const char *library, const Operation *operation,
                        Diagnostics *diag) {
    const size_t own = COUNT_OF(operation_suffixes);
    const bool begins_layer = operation->layer && operation->product == 0;
    for (size_t i = 0; i < own + (begins_layer ? COUNT_OF(layer_suffixes) : 0); ++i) {
        const char *name = arena_format(arena, "%s_%s%s", library,
                                        i < own ? operation->name : operation->layer->name,
                                        i < own ? operation_suffixes[i] : layer_suffixes[i - own]);
        const Operation *other = map_add(owners, arena, name, operation);
        if (other) {
            report_clash(name, operation, other, diag);
            return false;
        }
    }
    return true;
}

void names_check_operations(const Config *config, Diagnostics *diag) {
    const Operation reserved = {0};
    Arena arena = {0};
    Map owners = {0};
    for (size_t i = 0; i < COUNT_OF(library_names); ++i) {
        map_add(&owners, &arena, arena_format(&arena, "%s_%s", config->name, library_names[i]),
                &reserved);
    }
    for (const char *word = keywords + 1; *word; word += strcspn(word, " ") + 1) {
        map_add(&owners, &arena, arena_copy(&arena, word, strcspn(word, " ")), &reserved);
    }
    const struct Section *reported = NULL;
    for (size_t i = 0; i < config->operation_count; ++i) {
        const Operation *operation = &config->operations[i];
        if (operation->alternatives != reported &&
            !claim_names(&arena, &owners, config->name, operation, diag)) {
            reported = operation->alternatives;
        }
    }
    arena_free(&arena);
}
