/* Candidates for a hint come from three places: the offers of a refusal, the neighbours of a kernel
 * key's value, and the other archs. Each goes through try_hint() or the judge before it is said. */
#include "search/advice.h"

#include "base/text.h"
#include "search/neighbours.h"

#include <string.h>

enum { MOST_HINTS = 2, MOST_OFFERS_FOLLOWED = 4, MOST_TRAILS = 128, ALLOWANCE = 200000 };
/* One bad default can refuse every section. */
enum { MOST_ADVISED_SECTIONS = 20 };

/* Lines for the refused section. A later one for the same word replaces the earlier. */
typedef struct Hint {
    Change changes[WORD_COUNT];
    size_t count;
} Hint;

/* A hint, with the count of offers that have led to it. */
typedef struct Trail {
    Hint hint;
    int length;
} Trail;

typedef struct Inquiry {
    Adviser *adviser;
    Arena scratch;
    const Operation *operation;
    Location at;
    int hint_count;
} Inquiry;

Adviser advice_begin(Arena *arena, const Config *config, Diagnostics *diag) {
    return (Adviser){.arena = arena,
                     .diag = diag,
                     .config = config->whole ? config->whole : config,
                     .narrowed = config,
                     .hints = diag->stream && diag->errors == 0,
                     .judge.allowance = ALLOWANCE};
}

static bool is_new(Adviser *adviser, const char *words) {
    if (map_get(&adviser->said, words)) {
        return false;
    }
    const char *kept = arena_copy(adviser->arena, words, strlen(words));
    return !map_add(&adviser->said, adviser->arena, kept, kept);
}

static bool is_kernel_key(int word) {
    return word >= KEY_FIRST_KERNEL && word < KEY_COUNT;
}

static size_t find_change(const Hint *hint, int word) {
    size_t i = 0;
    while (i < hint->count && hint->changes[i].word != word) {
        ++i;
    }
    return i;
}

static Hint with_change(Hint hint, int word, const char *value) {
    const size_t i = find_change(&hint, word);
    hint.changes[i] = (Change){word, value};
    hint.count += i == hint.count;
    return hint;
}

/* An offer for `type` or `scale` goes to the words with which the section says that. */
static Hint with_offer(const Inquiry *inquiry, Hint hint, Change offer) {
    if (offer.word != WORD_TYPE && offer.word != WORD_SCALE) {
        return with_change(hint, offer.word, offer.value);
    }
    const bool types = offer.word == WORD_TYPE;
    const int words[] = {offer.word, types ? KEY_A_TYPE : KEY_A_SCALE,
                         types ? KEY_B_TYPE : KEY_B_SCALE};
    for (size_t i = 0; i < COUNT_OF(words); ++i) {
        if (config_has_word(inquiry->operation, words[i]) ||
            find_change(&hint, words[i]) < hint.count) {
            hint = with_change(hint, words[i], offer.value);
        }
    }
    return hint;
}

/* A change to a kernel key cannot give an arch a problem that it lacks, so is not asked to. */
static Verdict try_hint(Inquiry *inquiry, const Hint *hint, Failure *failure) {
    Adviser *adviser = inquiry->adviser;
    bool only_kernels = true;
    for (size_t i = 0; i < hint->count; ++i) {
        only_kernels &= is_kernel_key(hint->changes[i].word);
    }
    if (hint->count == 0 || adviser->judge.allowance <= 0) {
        return VERDICT_UNKNOWN;
    }
    Arena scratch = {0};
    const Config *revised =
        config_revise(&scratch, adviser->config, inquiry->operation, hint->changes, hint->count);
    const Verdict verdict =
        revised ? judge_config(&adviser->judge, revised, only_kernels, failure) : VERDICT_UNKNOWN;
    arena_free(&scratch);
    return verdict;
}

static bool is_accepted(Inquiry *inquiry, const Hint *hint) {
    return try_hint(inquiry, hint, &(Failure){0}) == VERDICT_ACCEPTED;
}

static void say(Inquiry *inquiry, const Hint *hint) {
    Text text = {0};
    text_format(&text, "[%s.%s] generates if it has", operation_kind(inquiry->operation),
                inquiry->operation->section);
    for (size_t i = 0; i < hint->count; ++i) {
        text_format(&text, "%s %s = %s", i ? " and" : "", key_info(hint->changes[i].word)->name,
                    hint->changes[i].value);
    }
    if (is_new(inquiry->adviser, text_string(&text))) {
        diag_note(inquiry->adviser->diag, inquiry->at, "%s", text_string(&text));
        ++inquiry->hint_count;
    }
    text_free(&text);
}

static bool say_if_accepted(Inquiry *inquiry, const Hint *hint) {
    const bool accepted = inquiry->hint_count < MOST_HINTS && is_accepted(inquiry, hint);
    if (accepted) {
        say(inquiry, hint);
    }
    return accepted;
}

static bool may_fit(Inquiry *inquiry, const Failure *failure, KeyId key, Setting setting) {
    Spec spec = failure->spec;
    spec.keys[key] = setting;
    return judge_may_fit(&inquiry->adviser->judge, failure->target, &spec);
}

/* Auto tries all that could help, unless the key is the tile. */
static void advise_nearest(Inquiry *inquiry, const Failure *failure, KeyId key) {
    const Setting *asked = &failure->spec.keys[key];
    if (!asked->given || inquiry->hint_count == MOST_HINTS ||
        (key != KEY_TILE && !may_fit(inquiry, failure, key, (Setting){0}))) {
        return;
    }
    size_t count = 0;
    const Neighbour *neighbours = neighbours_of(&inquiry->scratch, key, asked, &count);
    for (size_t i = 0; i < count; ++i) {
        const Setting *setting = &neighbours[i].setting;
        if (may_fit(inquiry, failure, key, *setting)) {
            const Hint hint =
                with_change((Hint){0}, (int)key, key_spell(&inquiry->scratch, key, setting));
            if (say_if_accepted(inquiry, &hint)) {
                return;
            }
        }
    }
}

/* Puts every kernel key on auto, and then takes back each that can stay as it is. */
static void advise_auto(Inquiry *inquiry, const Hint *base) {
    Hint hint = *base;
    for (int key = KEY_FIRST_KERNEL; key < KEY_FALLBACK; ++key) {
        hint = config_has_word(inquiry->operation, key) ? with_change(hint, key, "auto") : hint;
    }
    if (hint.count == base->count || !is_accepted(inquiry, &hint)) {
        return;
    }
    for (size_t i = base->count; i < hint.count;) {
        Hint fewer = hint;
        memmove(&fewer.changes[i], &fewer.changes[i + 1], (--fewer.count - i) * sizeof(Change));
        if (is_accepted(inquiry, &fewer)) {
            hint = fewer;
        } else {
            ++i;
        }
    }
    say(inquiry, &hint);
}

static void add_trails(Inquiry *inquiry, Trail from, const Refusal *refusal, Trail *trails,
                       size_t *count) {
    for (size_t i = 0; i < refusal->offer_count && *count < MOST_TRAILS; ++i) {
        trails[(*count)++] =
            (Trail){with_offer(inquiry, from.hint, refusal->offers[i]), from.length + 1};
    }
}

/* An offer often meets another refusal, whose offers are then added to it. The shortest trails come
 * first, and once one has worked no longer one is followed. */
static void advise_offers(Inquiry *inquiry, const Refusal *refusal) {
    Trail *trails = ARENA_NEW(&inquiry->scratch, Trail, MOST_TRAILS);
    size_t count = 0;
    int longest = MOST_OFFERS_FOLLOWED;
    add_trails(inquiry, (Trail){0}, refusal, trails, &count);
    for (size_t i = 0; i < count && trails[i].length <= longest && inquiry->hint_count < MOST_HINTS;
         ++i) {
        Failure next = {0};
        const int before = inquiry->hint_count;
        const Verdict verdict = try_hint(inquiry, &trails[i].hint, &next);
        if (verdict == VERDICT_ACCEPTED) {
            say(inquiry, &trails[i].hint);
        } else if (verdict == VERDICT_REFUSED && is_kernel_key((int)next.refusal.key)) {
            advise_auto(inquiry, &trails[i].hint);
        } else if (verdict == VERDICT_REFUSED) {
            add_trails(inquiry, trails[i], &next.refusal, trails, &count);
        }
        longest = inquiry->hint_count > before ? trails[i].length : longest;
    }
}

static bool lists(const Config *config, const Target *target) {
    size_t i = 0;
    while (i < config->target_count && config->targets[i] != target) {
        ++i;
    }
    return i < config->target_count;
}

static bool takes(Adviser *adviser, const Target *target, Config config) {
    config.targets = &target;
    config.target_count = 1;
    return judge_config(&adviser->judge, &config, true, &(Failure){0}) == VERDICT_ACCEPTED;
}

/* --op may have left a section only the operations that a target lacks. */
static bool takes_all(Adviser *adviser, const Target *target) {
    return takes(adviser, target, *adviser->config) &&
           (adviser->narrowed->operation_count == adviser->config->operation_count ||
            takes(adviser, target, *adviser->narrowed));
}

/* Those of the config's archs that take all of it, or else the other archs that do. */
static void advise_archs(Inquiry *inquiry) {
    Adviser *adviser = inquiry->adviser;
    Text archs = {0};
    for (int listed = 1; listed >= 0 && archs.size == 0 && !adviser->has_judged_archs; --listed) {
        for (size_t t = 0; t < target_count(); ++t) {
            const Target *target = target_get(t);
            if (lists(adviser->config, target) == listed && (listed || !target->sibling) &&
                takes_all(adviser, target)) {
                text_format(&archs, "%s%s", archs.size ? ", " : "", target->name);
            }
        }
    }
    if (archs.size > 0) {
        diag_note(adviser->diag, inquiry->at, "the config generates if [library] has arch = %s",
                  text_string(&archs));
    }
    adviser->has_judged_archs = true;
    text_free(&archs);
}

static void advise(Inquiry *inquiry, const Failure *failure) {
    const KeyId blamed = failure->refusal.key;
    if (is_kernel_key((int)blamed)) {
        advise_nearest(inquiry, failure, blamed);
    }
    advise_offers(inquiry, &failure->refusal);
    for (KeyId key = KEY_FIRST_KERNEL; key < KEY_FALLBACK && !failure->of_problem; ++key) {
        if (key != blamed) {
            advise_nearest(inquiry, failure, key);
        }
    }
    if (inquiry->hint_count == 0 && !failure->of_problem) {
        advise_auto(inquiry, &(Hint){0});
    }
    if (inquiry->hint_count == 0 || !is_kernel_key((int)blamed)) {
        advise_archs(inquiry);
    }
}

/* A refusal may blame a key that is on auto. Then the cause is one that was given. */
static Location place_of(const Failure *failure, const Operation *operation) {
    const Setting *keys = failure->spec.keys;
    if (keys[failure->refusal.key].given) {
        return keys[failure->refusal.key].at;
    }
    for (KeyId key = KEY_FIRST_KERNEL; key < KEY_FALLBACK && !failure->of_problem; ++key) {
        if (keys[key].given) {
            return keys[key].at;
        }
    }
    return operation->at;
}

static void report_cause(Inquiry *inquiry, const Failure *failure) {
    Adviser *adviser = inquiry->adviser;
    const Operation *operation = inquiry->operation;
    const Location at = place_of(failure, operation);
    if (!is_new(adviser,
                arena_format(&inquiry->scratch, "%zu %s", at.offset, failure->refusal.text))) {
        return;
    }
    diag_error(adviser->diag, at, "%s", failure->refusal.text);
    if (failure->count > 1) {
        diag_note(adviser->diag, operation->at,
                  "none of the %zu combinations in [%s.%s] can be built for %s; that one came "
                  "closest",
                  failure->count, operation_kind(operation), operation->section,
                  failure->target->name);
    }
}

void advice_report(Adviser *adviser, const Operation *operation, const Failure *failures,
                   size_t count) {
    Inquiry inquiry = {.adviser = adviser, .operation = operation};
    const Failure *earliest = failures; /* no change to a kernel key mends a problem */
    for (const Failure *failure = failures; failure < failures + count; ++failure) {
        report_cause(&inquiry, failure);
        earliest = failure->refusal.progress < earliest->refusal.progress ? failure : earliest;
    }
    inquiry.at = place_of(earliest, operation);
    if (adviser->hints && adviser->advised++ < MOST_ADVISED_SECTIONS) {
        advise(&inquiry, earliest);
    }
    if (earliest->of_problem && is_new(adviser, "list")) {
        diag_note(adviser->diag, inquiry.at,
                  "`ckgen list types` shows which types, scales and archs go together");
    }
    arena_free(&inquiry.scratch);
}
