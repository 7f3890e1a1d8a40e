#include "jit/readback.h"

#include "dispatch/common.h"
#include "jit/hazards.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void describe_gap(const ckrt_hazard *hazard, ckrt_readback *readback) {
    static const char *const units[] = {[CDNA_VALU] = "vector",
                                        [CDNA_MATRIX] = "matrix",
                                        [CDNA_LDS] = "LDS",
                                        [CDNA_VMEM] = "memory"};
    snprintf(readback->gap, sizeof readback->gap,
             "the %s instruction at 0x%" PRIx64 " needs %d wait state%s after the %s instruction "
             "at 0x%" PRIx64 ", and has %d",
             units[hazard->second->unit], hazard->second->address, hazard->needed,
             hazard->needed == 1 ? "" : "s", units[hazard->first->unit], hazard->first->address,
             hazard->found);
}

static ckrt_status read_function(const ckrt_elf_symbol *symbol, ckrt_readback *readback) {
    ckrt_cdna_function function = {
        .generation = readback->generation,
        .instructions = malloc(ckrt_cdna_room(symbol) * sizeof *function.instructions)};
    if (function.instructions == NULL) {
        return ckrt_fail(CKRT_NO_MEMORY, "out of memory");
    }
    ckrt_status status = CKRT_OK;
    ckrt_hazard hazard;
    if (!ckrt_cdna_decode(symbol, &function)) {
        status = ckrt_fail(CKRT_COMPILE_FAILED, "the instruction at 0x%" PRIx64 " is not known",
                           function.instructions[function.count].address);
    } else if (readback->gap[0] == '\0' && ckrt_find_hazard(&function, &hazard)) {
        describe_gap(&hazard, readback);
    }
    if (status == CKRT_OK && readback->visit != NULL) {
        readback->visit(&function, readback->context);
    }
    free(function.instructions);
    return status;
}

ckrt_status ckrt_read_back(const ckrt_object *object, ckrt_readback *readback) {
    const ckrt_bytes file = {object->bytes, object->size};
    ckrt_status status = CKRT_OK;
    ckrt_elf_symbol symbol;
    readback->gap[0] = '\0';
    for (size_t cursor = 0; status == CKRT_OK && ckrt_elf_next_symbol(file, &cursor, &symbol);) {
        status = symbol.is_function ? read_function(&symbol, readback) : CKRT_OK;
    }
    return status;
}
