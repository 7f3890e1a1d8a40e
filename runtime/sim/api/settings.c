/* The device's settings: from CKSIM_ variables at first, and from cksim.h's calls after that. */
#include "api/state.h"
#include "isa/matrix.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_CUS = 4096 };

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sim_settings current;
static sim_error environment_error;

static bool parse_number(const char *name, const char *text, uint64_t low, uint64_t high,
                         uint64_t *value, sim_error *error) {
    char *end = NULL;
    errno = 0;
    *value = strtoull(text, &end, 10);
    return (*text >= '0' && *text <= '9' && !*end && !errno && *value >= low && *value <= high) ||
           sim_fail(error, hipErrorInvalidValue,
                    "%s is \"%s\"; it takes a number from %" PRIu64 " to %" PRIu64, name, text, low,
                    high);
}

static bool parse_small(const char *name, const char *text, unsigned high, unsigned *value,
                        sim_error *error) {
    uint64_t wide = 0;
    const bool parsed = parse_number(name, text, 1, high, &wide, error);
    *value = (unsigned)wide;
    return parsed;
}

static bool set_arch(sim_settings *settings, const char *text, sim_error *error) {
    const sim_arch *arch = sim_arch_by_name(text);
    if (!arch) {
        return sim_fail(error, hipErrorInvalidValue,
                        "CKSIM_ARCH is \"%s\"; cksim simulates " SIM_ARCH_NAMES, text);
    }
    settings->arch = arch;
    settings->cus = arch->cus;
    return true;
}

/* A list such as "none,waitcnt" or "strict,-hazard", applied in order to the default checks. */
static bool set_checks(sim_settings *settings, const char *text, sim_error *error) {
    settings->checks_off = SIM_STRICT_CHECKS;
    for (const char *word = text; *word; word += *word == ',') {
        const bool off = *word == '-';
        const size_t length = strcspn(word += off, ",");
        const bool none = length == 4 && strncmp(word, "none", length) == 0;
        const uint32_t checks = none ? sim_checks_named("all", 3) : sim_checks_named(word, length);
        if (!checks) {
            sim_fail(error, hipErrorInvalidValue,
                     "CKSIM_CHECKS has \"%.*s\"; it takes a list of all, none, strict", (int)length,
                     word);
            sim_list_checks(error);
            return false;
        }
        settings->checks_off =
            off != none ? settings->checks_off | checks : settings->checks_off & ~checks;
        word += length;
    }
    return true;
}

static bool set(sim_settings *settings, const char *name, const char *text, sim_error *error) {
    if (strcmp(name, "CKSIM_ARCH") == 0) {
        return set_arch(settings, text, error);
    }
    if (strcmp(name, "CKSIM_CHECKS") == 0) {
        return set_checks(settings, text, error);
    }
    if (strcmp(name, "CKSIM_CUS") == 0) {
        return parse_small(name, text, MAX_CUS, &settings->cus, error);
    }
    if (strcmp(name, "CKSIM_THREADS") == 0) {
        return parse_small(name, text, 256, &settings->threads, error);
    }
    if (strcmp(name, "CKSIM_SEED") == 0) {
        return parse_number(name, text, 0, UINT64_MAX, &settings->seed, error);
    }
    if (strcmp(name, "CKSIM_LIMIT") == 0) {
        return parse_number(name, text, 1, UINT64_MAX, &settings->instruction_limit, error);
    }
    if (strcmp(name, "CKSIM_TIMING") == 0) {
        uint64_t timing = 0;
        const bool parsed = parse_number(name, text, 0, 1, &timing, error);
        settings->timing = timing;
        return parsed;
    }
    if (strcmp(name, "CKSIM_PORTABLE") == 0) {
        uint64_t portable = 0;
        const bool parsed = parse_number(name, text, 0, 1, &portable, error);
        settings->portable = portable || !sim_matrix_simd_available();
        return parsed;
    }
    return sim_fail(error, hipErrorInvalidValue, "cksim has no setting %s", name);
}

static void read_environment(void) {
    static const char *const names[] = {"CKSIM_ARCH",   "CKSIM_CUS",   "CKSIM_THREADS",
                                        "CKSIM_SEED",   "CKSIM_LIMIT", "CKSIM_PORTABLE",
                                        "CKSIM_CHECKS", "CKSIM_TIMING"};
    const long processors = sysconf(_SC_NPROCESSORS_ONLN);
    current = (sim_settings){.threads = processors > 1 ? (unsigned)processors : 1,
                             .seed = 1,
                             .checks_off = SIM_STRICT_CHECKS,
                             .portable = !sim_matrix_simd_available()};
    set_arch(&current, "gfx942", &environment_error);
    for (size_t i = 0; i < SIM_COUNT(names); ++i) {
        const char *text = getenv(names[i]);
        if (text && *text) {
            set(&current, names[i], text, &environment_error);
        }
    }
}

bool sim_api_settings(sim_settings *settings) {
    pthread_once(&once, read_environment);
    pthread_mutex_lock(&lock);
    *settings = current;
    pthread_mutex_unlock(&lock);
    if (environment_error.status != hipSuccess) {
        *sim_api_error() = environment_error;
    }
    return environment_error.status == hipSuccess;
}

/* Applies all of the pairs of name and value, or none. */
static int set_all(const char *const *pairs, size_t count) {
    pthread_once(&once, read_environment);
    pthread_mutex_lock(&lock);
    sim_settings changed = current;
    bool valid = true;
    for (size_t i = 0; valid && i < count; ++i) {
        valid = set(&changed, pairs[2 * i], pairs[2 * i + 1], sim_api_error());
    }
    current = valid ? changed : current;
    pthread_mutex_unlock(&lock);
    return (int)sim_api_finish(valid);
}

int cksim_set(const char *name, const char *value) {
    if (!name || !value) {
        return (int)(name ? SIM_REFUSE_NULL(value) : SIM_REFUSE_NULL(name));
    }
    return set_all((const char *const[]){name, value}, 1);
}

int cksim_set_device(const char *arch, int cus) {
    if (!arch) {
        return (int)SIM_REFUSE_NULL(arch);
    }
    char number[16];
    snprintf(number, sizeof number, "%d", cus);
    return set_all((const char *const[]){"CKSIM_ARCH", arch, "CKSIM_CUS", number}, cus ? 2 : 1);
}
