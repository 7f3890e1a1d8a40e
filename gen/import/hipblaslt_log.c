#include "import/hipblaslt_log.h"

#include "base/text.h"
#include "import/importer.h"

#include <ctype.h>
#include <string.h>

/* The quotes are those of a script, or of a log in JSON. */
#define BLANKS " \t\n\\\"'"

static const char program[] = "hipblaslt-bench";

/* The flags of hipblaslt-bench's client.cpp, and those that the library's log adds. */
static const char with_values[] = "m n k lda ldb ldc ldd lde stride_a stride_b stride_c stride_d "
                                  "stride_e alpha alphai beta betai "
                                  "function precision a_type b_type c_type d_type compute_type "
                                  "compute_input_typeA compute_input_typeB "
                                  "scale_type bias_type aux_type transA transB batch_count "
                                  "batch_mode activation_type activation_arg1 "
                                  "activation_arg2 bias_source bias_stride int4_encoding "
                                  "initialization iters cold_iters algo_method "
                                  "solution_index requested_solution device workspace "
                                  "function_filter api_method rotating splitk wgm "
                                  "skip_slow_solution_ratio";
/* Some releases give some of these a value. */
static const char switches[] =
    "scaleA scaleB scaleC scaleD scaleAlpha_vector amaxScaleA amaxScaleB amaxD use_e gradient "
    "bias_vector "
    "grouped_gemm c_equal_d swizzleA swizzleB any_stride HMM verify ulp use_user_args "
    "log_function_name "
    "print_kernel_info use_gpu_timer flush adaptive dump_matrix help version";

/* A command ends with its line, at a shell's operator or a colour, or where the next begins. */
static const char *end_of_command(const char *next) {
    for (; *next && !strchr("\n|;&<>#`)},\x1b", *next) && !starts_with(next, program) &&
           !starts_with(next, " 2>");
         ++next) {
        const size_t blanks = *next == '\\' ? strspn(next + 1, " \t") : 0;
        if (*next == '\\' && next[blanks + 1] == 'n') {
            break;
        }
        next += *next == '\\' && next[blanks + 1] == '\n' ? blanks + 1 : 0;
        next += isdigit((unsigned char)*next) && next[1] == ',' && isdigit((unsigned char)next[2]);
    }
    return next;
}

bool bench_find(const Source *source, size_t *offset, BenchCommand *command) {
    for (const char *name = source->text + *offset; (name = strstr(name, program));) {
        const char *start = name + strlen(program);
        start += starts_with(start, ".exe") ? strlen(".exe") : 0;
        const char *end = end_of_command(start);
        const char *first = start + strspn(start, BLANKS);
        if (first > start && first < end && *first == '-' &&
            (first[1] == '-' || isalpha((unsigned char)first[1]))) {
            *command = (BenchCommand){.at = {source, (size_t)(name - source->text)},
                                      .text = first,
                                      .size = (size_t)(end - first)};
            *offset = (size_t)(end - source->text);
            return true;
        }
        name = end;
    }
    return false;
}

static Phrase *split_words(Arena *arena, const BenchCommand *command, size_t *count) {
    const Source *source = command->at.source;
    const char *text = arena_copy(arena, command->text, command->size);
    Phrase *words = NULL;
    for (size_t start = 0; text[start]; start += strspn(text + start, BLANKS "=")) {
        const size_t size = strcspn(text + start, BLANKS "=");
        const Location at = {source, (size_t)(command->text - source->text) + start};
        ARENA_PUSH(arena, words, *count,
                   (Phrase){.text = arena_copy(arena, text + start, size), .at = at});
        start += size;
    }
    return words;
}

static bool is_flag(const char *word) {
    return word[0] == '-' && (word[1] == '-' || (isalpha((unsigned char)word[1]) && !word[2]));
}

static const char *name_of(const char *word) {
    static const char *const names[][2] = {
        {"--sizem", "m"},     {"--sizen", "n"},   {"--sizek", "k"},
        {"-r", "precision"},  {"-f", "function"}, {"-i", "iters"},
        {"-j", "cold_iters"}, {"-v", "verify"},   {"-h", "help"}};
    for (size_t i = 0; i < COUNT_OF(names); ++i) {
        if (strcmp(word, names[i][0]) == 0) {
            return names[i][1];
        }
    }
    return word + strspn(word, "-");
}

bool bench_read_flags(Arena *arena, BenchCommand *command, Diagnostics *diag) {
    size_t count = 0;
    const Phrase *words = split_words(arena, command, &count);
    for (size_t i = 0; i < count; ++i) {
        const Phrase *word = &words[i];
        const char *name = name_of(word->text);
        const bool has_value = i + 1 < count && !is_flag(words[i + 1].text);
        const bool needs_value = import_among(name, with_values) || starts_with(name, "adaptive_");
        if (!is_flag(word->text)) {
            diag_error(diag, word->at,
                       "expected a flag, not '%.100s'; has other output run into this line?",
                       word->text);
            return false;
        }
        if (!needs_value && !import_among(name, switches)) {
            diag_error(diag, word->at, "unknown flag %.100s, which may change what is computed",
                       word->text);
            return false;
        }
        if (needs_value && !has_value) {
            diag_error(diag, word->at, "%s has no value", word->text);
            return false;
        }
        const Phrase value = has_value ? words[++i] : (Phrase){.text = "1", .at = word->at};
        ARENA_PUSH(arena, command->flags, command->count,
                   (BenchFlag){{.text = name, .at = word->at}, value});
    }
    return true;
}

const BenchFlag *bench_flag(const BenchCommand *command, const char *name) {
    for (size_t i = command->count; i-- > 0;) {
        if (import_among(command->flags[i].name.text, name)) {
            return &command->flags[i];
        }
    }
    return NULL;
}
