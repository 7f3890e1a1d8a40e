// D = A x B^T in f16, with WMMA. Each workgroup takes a 32x32 tile and a part of K, and the last
// part to finish adds them all.
typedef _Float16 Run __attribute__((ext_vector_type(8)));
typedef _Float16 Row __attribute__((ext_vector_type(16)));
typedef float Sums __attribute__((ext_vector_type(8)));

#define DEVICE __attribute__((device)) static

enum { TILE = 32, RUNS = 4, THREADS = TILE * RUNS };

DEVICE void synchronise() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

DEVICE Sums multiply(const Run *a, const Run *b, unsigned half, Sums sums) {
#ifdef __GFX11__
    return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(*(const Row *)a, *(const Row *)b, sums);
#else
    return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(a[half], b[half], sums);
#endif
}

DEVICE unsigned row_of(unsigned half, unsigned i) {
#ifdef __GFX11__
    return 2 * i + half;
#else
    return 8 * half + i;
#endif
}

extern "C" __attribute__((global, amdgpu_flat_work_group_size(THREADS, THREADS))) void
product(const Run *a, const Run *b, float *d, Sums *partials, unsigned *ticket, unsigned row_runs,
        unsigned parts) {
    __attribute__((shared, aligned(32))) Run tiles[2][TILE][RUNS];
    __attribute__((shared)) unsigned arrived;
    const unsigned thread = __builtin_amdgcn_workitem_id_x(),
                   part = __builtin_amdgcn_workgroup_id_y();
    const unsigned half = thread / 16 % 2, m = thread / 64 * 16, n = thread / 32 % 2 * 16;
    Sums sums = {};
    for (unsigned run = part * RUNS; run < row_runs; run += parts * RUNS) {
        tiles[0][thread / RUNS][thread % RUNS] = a[thread / RUNS * row_runs + run + thread % RUNS];
        tiles[1][thread / RUNS][thread % RUNS] = b[thread / RUNS * row_runs + run + thread % RUNS];
        synchronise();
        for (unsigned i = 0; i < RUNS; i += 2) {
            sums =
                multiply(&tiles[0][m + thread % 16][i], &tiles[1][n + thread % 16][i], half, sums);
        }
        synchronise();
    }
    partials[part * THREADS + thread] = sums;
    synchronise();
    if (thread == 0) {
        arrived = __hip_atomic_fetch_add(ticket, 1, __ATOMIC_ACQ_REL, __HIP_MEMORY_SCOPE_AGENT);
    }
    synchronise();
    if (arrived == parts - 1) {
        sums = Sums{};
        for (unsigned other = 0; other < parts; ++other) {
            sums += partials[other * THREADS + thread];
        }
        for (unsigned i = 0; i < 8; ++i) {
            d[(m + row_of(half, i)) * TILE + n + thread % 16] = sums[i];
        }
    }
}
