/* Past these limits, a config is refused before anything is built. */
#ifndef CONFIG_LIMITS_H
#define CONFIG_LIMITS_H

/* A combination is one operation with one choice of its kernel keys, on one arch. */
enum {
    CONFIG_MAX_NAME_BYTES = 64,
    /* One list may have so many; each is sampled at up to hundreds of points. */
    CONFIG_MAX_SHAPE_RANGES = 1000,
    CONFIG_MAX_OPERATIONS = 10000,
    CONFIG_MAX_COMBINATIONS = 1000000,
};

#endif
