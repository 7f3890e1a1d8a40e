/* Seeded sections: a problem of each kind, with kernel keys drawn at random. */
#ifndef TESTS_PLAN_DRAWN_H
#define TESTS_PLAN_DRAWN_H

#include "planning.h"

/* One of some words that are parted by commas. */
static inline const char *draw_word(Arena *arena, uint64_t *seed, const char *words) {
    uint32_t count = 1;
    for (const char *c = words; *c; ++c) {
        count += *c == ',';
    }
    for (uint32_t skipped = draw(seed, count); skipped > 0; --skipped) {
        words += strcspn(words, ",") + 1;
    }
    return arena_copy(arena, words, strcspn(words, ","));
}

static inline const char *draw_arch(uint64_t *seed) {
    /* Hopper has two main loops. */
    static const char *const archs[] = {"gfx908",  "gfx90a", "gfx942", "gfx950", "gfx1100",
                                        "gfx1201", "sm_80",  "sm_90a", "sm_90a"};
    return archs[draw(seed, COUNT_OF(archs))];
}

static inline const char *draw_problem(Arena *arena, uint64_t *seed) {
    const char *kind = draw_word(
        arena, seed,
        "type = bf16,type = f16,type = f32,type = f64,type = i8,type = fp8,"
        "type = fp8\nscale = block,type = fp8\nscale = channel,type = e4m3\nscale = mx,"
        "type = fp4\nscale = mx,type = f16\nsparse = a,type = i8\nsparse = b,"
        "type = bf16\npreshuffle = yes,type = bf16\ngrouped = yes,type = bf16\nepilogue = swiglu,"
        "type = f16\nepilogue = bias | geglu\ngate_layout = interleaved,"
        "a_type = f16\nb_type = i4\nb_scale = group,a_type = bf16\nb_type = i8,"
        "type = mxfp6,a_type = bf16\nb_type = mxfp4,type = i8\nscale = group\nzero_points = both,"
        "a_type = bf16\nb_type = mxfp4\npreshuffle = yes,a_type = f16\nb_type = i4\nsparse = b");
    const char *layout = draw_word(arena, seed, "rcr,rcr,rcr,rrr,ccr,crr,rcc,rrc,ccc,crc");
    return arena_format(arena, "%s\nlayout = %s\n", kind, layout);
}

static inline const char *key_choices(KeyId key) {
    static const char *const values[KEY_COUNT] = {
        [KEY_WAVES] = "1x1,2x1,1x2,2x2,4x1,1x4,2x4,4x2,8x1,3x1",
        [KEY_K_WAVES] = "1,2,4",
        [KEY_MMA] = "16x16x16,32x32x8,16x16x32,32x32x16,16x8x16,64x64x16,64x32x32",
        [KEY_PAD_M] = "yes,no",
        [KEY_PAD_N] = "yes,no",
        [KEY_PAD_K] = "yes,no",
        [KEY_VECTOR_A] = "1,2,4,8",
        [KEY_VECTOR_B] = "1,2,4,8",
        [KEY_VECTOR_C] = "1,2,4,8",
        [KEY_SCHEDULER] = "default,intrawave,interwave,pingpong",
        [KEY_STAGES] = "1,2,3,4,5",
        [KEY_PACKED_ROUTE] = "registers,lds",
        [KEY_TRANSPOSE_C] = "yes,no",
        [KEY_STORE] = "direct,cshuffle",
        [KEY_GRID] = "tiled,persistent,splitk,streamk",
        [KEY_SPLIT_K] = "1,2,3,8",
        [KEY_REDUCTION] = "separate,ordered,unordered,cluster",
        [KEY_RASTER] = "m,n",
        [KEY_CLUSTER] = "1x1,2x1,1x2",
    };
    return values[key];
}

/* A tile, and each other kernel key once in so many sections. */
static inline const char *draw_keys(Arena *arena, uint64_t *seed, uint32_t rarity) {
    const char *m = draw_word(arena, seed, "16,32,64,64,96,128,128,256");
    const char *n = draw_word(arena, seed, "16,32,64,64,96,128,128,256");
    const char *keys =
        arena_format(arena, "tile = %sx%sx%s\n", m, n, draw_word(arena, seed, "16,32,64,64,128"));
    for (KeyId key = KEY_WAVES; key < KEY_FALLBACK; ++key) {
        if (draw(seed, rarity) == 0) {
            keys = arena_format(arena, "%s%s = %s\n", keys, key_name(key),
                                draw_word(arena, seed, key_choices(key)));
        }
    }
    return keys;
}

#endif
