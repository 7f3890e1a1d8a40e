@# Elements of 6 bits move to LDS in accesses of 16, which have 12 bytes. These are members of a copy's struct.
@takes threads
@macro write_sixes(x)
    // Writes access `number` of a row.
    static DEVICE void write_sixes(const Access &access, char *to, u32 row, u32 number) {
        struct Words { u32 at[3]; } const words = bit_cast<Words>(access);
        @if x.lds_type.name == "slotted"
            *(Bytes16 *)(to + in_${x.name}(row, 16 * number)) = {words.at[0], words.at[1], words.at[2], 0};
        @else
            constexpr u32 RUN = ${16 / x.lds_type.bytes};
            @within unrolled("v", x.lds_type.bytes, x.lds_type.bytes)
                Pack<${x.lds_type.storage}, RUN> run;
                @within unrolled("r", "RUN", 16 / x.lds_type.bytes)
                    const u32 bit = 6 * (v * RUN + r);
                    const u64 both = words.at[bit / 32] | (u64)words.at[lesser(bit / 32 + 1, 2u)] << 32;
                    run.at[r] = to_${x.lds_type.name}(from_${x.type.name}(both >> bit % 32 & 63));
                @end
                run.store(to + in_${x.name}(row, 16 * (number * ${x.lds_type.bytes} + v)));
            @end
        @end
    }
@end

@macro copy_ends_of_sixes(x)
    // Copies that access of each line, a byte at a time.
    DEVICE void copy_ends(const KTile &from, char *stage) const {
        const int bits = from.count % 16 * 6;
        #pragma unroll 1
        for (u32 line = thread_id(); line < LINES; line += ${threads}) {
            struct { u8 at[sizeof(Access)]; } bytes;
            #pragma unroll
            for (int i = 0; i < (int)sizeof(Access); ++i) {
                view.load(bytes.at[i], voffset(line, whole_bytes(from) + i), from.shift_${x.name}, 0, 8 * i < bits, RANGE);
                bytes.at[i] &= i == bits / 8 ? (1 << bits % 8) - 1 : 0xff;
            }
            write_sixes(bit_cast<Access>(bytes), stage + start, line, from.count / 16);
        }
    }
@end
