#include "fuzz.h"

#include "base/memory.h"

#include <string.h>

/* The text has a block of its own, so that the sanitizer sees a read past its end. */
void fuzz_begin(FuzzInput *input, const uint8_t *data, size_t size) {
    char *text = memory_resize(NULL, size + 1);
    memcpy(text, data, size);
    text[size] = '\0';
    *input = (FuzzInput){.source = {.path = "input", .text = text, .size = size}};
    input->diag.stream = open_memstream(&input->messages, &input->message_bytes);
    REQUIRE(input->diag.stream);
}

void fuzz_end(FuzzInput *input) {
    fclose(input->diag.stream);
    free(input->messages);
    free((void *)input->source.text);
    arena_free(&input->arena);
}
