#include "driver/banks.h"

void ckrt_use_bank(ckrt_banks *banks, ckrt_workspace_use *use) {
    const uintptr_t own = (uintptr_t)use->counters;
    const size_t start = (size_t)(own * UINT64_C(0x9e3779b97f4a7c15) >> 32);
    for (size_t i = 0; use->zeroed_bytes <= CKRT_BANK_BYTES && i < CKRT_BANKS; ++i) {
        const size_t bank = (start + i) % CKRT_BANKS;
        uintptr_t owner = atomic_load_explicit(&banks->owners[bank], memory_order_relaxed);
        if (owner == 0 && atomic_compare_exchange_strong(&banks->owners[bank], &owner, own)) {
            owner = own;
        }
        if (owner == own) {
            use->counters = banks->memory + bank * CKRT_BANK_BYTES;
            use->zeroed_bytes = 0;
            return;
        }
    }
}
