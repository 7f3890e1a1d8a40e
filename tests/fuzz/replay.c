/* Stands in for libFuzzer: gives a target each file of the folders, whole and then cut short. */
#include "fuzz.h"

#include "base/files.h"
#include "base/memory.h"

#include <dirent.h>
#include <string.h>

enum { CUTS = 64 };

static void replay_file(const char *path) {
    Text bytes = {0};
    REQUIRE(files_read(path, FILES_NO_LIMIT, &bytes) == 0);
    fprintf(stderr, "%s\n", path);
    for (size_t cut = CUTS; cut > 0; --cut) {
        const size_t size = bytes.size * cut / CUTS;
        uint8_t *copy = memory_resize(NULL, size);
        memcpy(copy, text_string(&bytes), size);
        LLVMFuzzerTestOneInput(copy, size);
        free(copy);
    }
    text_free(&bytes);
}

int main(int argc, char **argv) {
    Arena arena = {0};
    size_t count = 0;
    for (int i = 1; i < argc; ++i) {
        DIR *folder = opendir(argv[i]);
        REQUIRE(folder);
        for (const struct dirent *entry; (entry = readdir(folder));) {
            if (entry->d_name[0] != '.') {
                replay_file(files_join(&arena, argv[i], entry->d_name));
                ++count;
            }
        }
        closedir(folder);
    }
    arena_free(&arena);
    return count > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
