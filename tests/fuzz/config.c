/* The INI reader and, where the config is small enough to be quick, the planner. */
#include "fuzz.h"

#include "search/library.h"

enum { MOST_PLANNED = 8 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    FuzzInput input;
    fuzz_begin(&input, data, size);
    const Config *config = config_parse(&input.arena, &input.source, &input.diag);
    REQUIRE(input.diag.errors > 0 || (config->operation_count > 0 && config->target_count > 0));
    size_t combinations = 0;
    for (size_t i = 0; i < config->operation_count; ++i) {
        const Operation *operation = &config->operations[i];
        combinations += operation->candidate_count * config->target_count;
        config_candidate(operation, operation->candidate_count - 1);
    }
    if (combinations <= MOST_PLANNED && input.diag.errors == 0) {
        plan_library(&input.arena, config, &input.diag);
    }
    fuzz_end(&input);
    return 0;
}
