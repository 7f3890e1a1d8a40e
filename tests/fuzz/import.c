/* Every reader of `ckgen import`, and the planner after it. */
#include "fuzz.h"

#include "config/config.h"
#include "config/encoding.h"
#include "import/import.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    FuzzInput input;
    fuzz_begin(&input, data, size);
    input.source.path = "a8w8_blockscale";
    const Source *source = encoding_decode(&input.arena, &input.source, &input.diag);
    const bool is_model = source && strstr(source->text, "\"model_type\"");
    /* Flags follow from the size, and few tokens keep the planner quick. */
    const ImportRequest request = {.paths = &input.source.path,
                                   .path_count = 1,
                                   .partial = size % 2,
                                   .parallel_size = is_model ? 1 << (size / 2 % 3) : 0,
                                   .tokens = is_model ? (Range){16, 16, 1} : (Range){0}};
    ImportResult result = {0};
    if (source &&
        import_sources(&input.arena, &request, &source, 1, &input.diag, &result) == STATUS_DONE) {
        const Source config = {"config", text_string(&result.config), result.config.size};
        REQUIRE(config_parse(&input.arena, &config, &input.diag)->operation_count > 0);
        REQUIRE(input.diag.errors == 0);
    } else {
        REQUIRE(input.diag.errors > 0);
    }
    text_free(&result.config);
    fuzz_end(&input);
    return 0;
}
