#define KERNEL extern "C" __attribute__((global)) void

extern "C" {
__attribute__((device)) int counter = 40;
}

KERNEL add(int *data, char step, long count) {
    const long i = __builtin_amdgcn_workitem_id_x();
    if (i < count) {
        data[i] = 2 * data[i] + step;
    }
}

KERNEL mix(const float *in, float *out, int steps) {
    __attribute__((shared)) float lds[64];
    const unsigned thread = __builtin_amdgcn_workitem_id_x();
    typedef float floats __attribute__((vector_size(16)));
    floats sums = {};
    float table[80];
    for (int step = 0; step < 80; ++step) {
        table[step] = in[(thread + step) % 64];
    }
    for (int step = 0; step < steps; ++step) {
        lds[thread] = table[(step + thread) % 80] / 3;
        sums = __builtin_amdgcn_mfma_f32_16x16x4f32(lds[thread], 2, sums, 0, 0, 0);
    }
    __atomic_fetch_add(&counter, 1, __ATOMIC_RELAXED);
    out[thread] = sums[0] + sums[3];
}
