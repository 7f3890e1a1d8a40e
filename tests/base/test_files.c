#include "base/files.h"
#include "heard.h"

#include <errno.h>
#include <unistd.h>

static void reading_stops_at_the_limit(void **state) {
    fixture_write(*state, "five", "12345");
    Text text = {0};
    assert_int_equal(files_read("five", 5, &text), 0);
    assert_string_equal(text_string(&text), "12345");
    assert_int_equal(files_read("five", 4, &text), EFBIG);
    assert_int_equal(files_read("/dev/zero", 100000, &text), EFBIG);
    assert_int_equal(files_read("none", 5, &text), ENOENT);
    assert_int_equal(files_read(".", 5, &text), EISDIR);
    text_free(&text);
}

static void only_the_same_bytes_are_equal(void **state) {
    char *text = (char *)repeated(arena_of(state), "0123456789", 20000);
    fixture_write(*state, "large", text);
    assert_true(files_equal("large", text, 200000));
    assert_false(files_equal("large", text, 199999));
    text[199999] = 'x';
    assert_false(files_equal("large", text, 200000));
    assert_false(files_equal("none", "", 0));
}

static void an_atomic_write_replaces_the_file_and_leaves_nothing_else(void **state) {
    fixture_write(*state, "folder/file", "old");
    assert_int_equal(link("folder/file", "old"), 0);
    assert_int_equal(files_write_atomic("folder/file", "new", 3), 0);
    assert_string_equal(fixture_read(*state, "folder/file"), "new");
    assert_string_equal(fixture_read(*state, "old"), "old");
    assert_string_equal(fixture_run(*state, 0, "ls -A folder"), "file\n");
    assert_int_equal(files_write_atomic("none/file", "new", 3), ENOENT);
    assert_int_equal(files_write_atomic("/dev/full", "new", 3), ENOSPC);
}

static void an_atomic_write_keeps_a_link_and_the_permissions(void **state) {
    fixture_write(*state, "real", "old");
    fixture_run(*state, 0, "chmod 600 real && ln real before && ln -s real link");
    assert_int_equal(files_write_atomic("link", "new", 3), 0);
    assert_string_equal(
        fixture_run(*state, 0, "test -L link && stat -c %%a real && cat real before"),
        "600\nnewold");
}

static void removing_a_tree_follows_no_link(void **state) {
    fixture_write(*state, "kept/file", "kept");
    fixture_write(*state, "tree/deep/er/file", "");
    assert_int_equal(symlink("../kept", "tree/link"), 0);
    assert_int_equal(files_make_folders("kept/file/below"), ENOTDIR);
    assert_int_equal(files_remove_tree("tree"), 0);
    assert_int_not_equal(access("tree", F_OK), 0);
    assert_string_equal(fixture_read(*state, "kept/file"), "kept");
}

static void paths_split_and_join(void **state) {
    Arena *arena = arena_of(state);
    assert_string_equal(files_folder_of(arena, "a/b/c"), "a/b");
    assert_string_equal(files_folder_of(arena, "/a"), "/");
    assert_string_equal(files_folder_of(arena, "a"), ".");
    assert_string_equal(files_join(arena, "a//", "b"), "a/b");
    assert_string_equal(files_join(arena, "/", "b"), "/b");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(reading_stops_at_the_limit),
        FIXTURE_TEST(only_the_same_bytes_are_equal),
        FIXTURE_TEST(an_atomic_write_replaces_the_file_and_leaves_nothing_else),
        FIXTURE_TEST(an_atomic_write_keeps_a_link_and_the_permissions),
        FIXTURE_TEST(removing_a_tree_follows_no_link),
        FIXTURE_TEST(paths_split_and_join),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
