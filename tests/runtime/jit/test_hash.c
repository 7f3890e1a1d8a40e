#include "fixture.h"
#include "jit/hash.h"

#include <string.h>

static void assert_digest(ckrt_digest digest, const char *expected) {
    char text[CKRT_DIGEST_TEXT_BYTES];
    ckrt_digest_spell(&digest, text);
    assert_string_equal(text, expected);
}

/* The expected values are sha256sum's. */
static void digests_match_sha256sum(void **state) {
    (void)state;
    char letters[1000];
    memset(letters, 'a', sizeof letters);
    assert_digest(ckrt_sha256(letters, 0),
                  "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
    assert_digest(ckrt_sha256(letters, 55),
                  "9f4390f8d30c2dd92ec9f095b65e2b9ae9b0a925a5258e241c9f1e910f734318");
    assert_digest(ckrt_sha256(letters, 56),
                  "b35439a4ac6f0948b6d6f9e3c6af0f5f590ce20f1bde7090ef7970686ec6738a");
    assert_digest(ckrt_sha256(letters, 64),
                  "ffe054fe7ae0cb6dc65c3af9b61d5209f439851db43d0ba5997337df154668eb");
    assert_digest(ckrt_sha256(letters, 1000),
                  "41edece42d63e8d9bf515a9ba6932e1c20cbc9f5a5d134645adb5db1b9737ea3");

    assert_int_equal(ckrt_hash("abc", 3), 0xba7816bf8f01cfea);
}

static void pieces_do_not_matter(void **state) {
    (void)state;
    uint64_t seed = 1;
    unsigned char bytes[300];
    for (size_t i = 0; i < sizeof bytes; ++i) {
        bytes[i] = (unsigned char)random_next(&seed);
    }
    ckrt_digest whole = ckrt_sha256(bytes, sizeof bytes);
    for (size_t cut = 0; cut <= sizeof bytes; ++cut) {
        ckrt_hasher hasher = ckrt_hasher_start();
        ckrt_hasher_add(&hasher, bytes, cut);
        ckrt_hasher_add(&hasher, bytes + cut, sizeof bytes - cut);
        ckrt_digest pieces = ckrt_hasher_finish(&hasher);
        assert_memory_equal(&pieces, &whole, sizeof whole);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(digests_match_sha256sum),
        cmocka_unit_test(pieces_do_not_matter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
