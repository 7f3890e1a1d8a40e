@# Results go straight from each lane's registers to C.
@takes store
@import "epilogue/store/registers.tpl"
@import "epilogue/store/subtiles.tpl"

@macro store()
    constexpr u32 SUBTILES = ${store.subtiles}, VECTORS = ${store.vectors};
    struct EpilogueStore {
        @call totals_member()
        DEVICE EpilogueStore(char *) {}
        static DEVICE u32 first_accumulator(u32 subtile, u32 v) { return (subtile * VECTORS + v) * C_VECTOR; }
        @call register_vectors()
        @call finish_in_registers(" const")
            vector.write(p, tile, x);
        }
    };

    @call store_by_subtiles(false, false)
@end

@macro store_finish()
@end
