@# NVIDIA's matrix instructions for one warp.
@import "parts/fragments.tpl"
@macro instruction()
    // A fragment is 16 rows of 32 bytes: the upper and lower eight of the left half, then of the right.
    struct Fragment {
        u32 part[4];
    };
    DEVICE Fragment read_fragment(const char *place) {
        Fragment f;
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(f.part[0]), "=r"(f.part[1]), "=r"(f.part[2]), "=r"(f.part[3])
                     : "r"(lds_address(place))
                     : "memory");
        return f;
    }
    DEVICE void mma(Sums &sums, const Fragment &x, const Fragment &y) {
        #pragma unroll
        for (u32 half = 0; half < 2; ++half) {
            ${accumulator.storage} *d = sums + 4 * half;
            asm("mma.sync.aligned.m16n8k${mma.k}.row.col.${mma.spelling}"
                " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                : "r"(x.part[0]), "r"(x.part[1]), "r"(x.part[2]), "r"(x.part[3]),
                  "r"(y.part[half]), "r"(y.part[half + 2]));
        }
    }
@end
