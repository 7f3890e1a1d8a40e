// The seed of the code-object fuzzer: arguments of each kind, LDS, and a constant to relocate.
__attribute__((device)) int table[4] = {1, 2, 3, 4};
__attribute__((device)) int *place = table;

extern "C" __attribute__((global)) void first(int *out, int index, double scale) {
    __attribute__((shared)) volatile int lds[16];
    lds[index & 15] = place[index & 3];
    *out = lds[0] * scale;
}

extern "C" __attribute__((global)) void second() {}
