/* One index over all the opcode tables. */
#include "core/error.h"
#include "isa/valu.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const sim_opcode *const tables[] = {
    sim_control_opcodes,  sim_salu_opcodes,    sim_smem_opcodes,    sim_integer_opcodes,
    sim_float_opcodes,    sim_convert_opcodes, sim_compare_opcodes, sim_crosslane_opcodes,
    sim_matrix_opcodes,   sim_lds_opcodes,     sim_vmem_opcodes,    sim_scaled_opcodes,
    sim_indexing_opcodes, sim_wmma_opcodes,
};

/* Several times the number of opcodes that the ISA has. Written once. */
enum { SLOTS = 8192 };
static const sim_opcode *slots[SLOTS];
static sim_opcode renamed[SIM_MAX_ALIASES];
static atomic_bool executed[SLOTS];
static pthread_once_t slots_once = PTHREAD_ONCE_INIT;

static size_t slot_of(const char *name) {
    size_t hash = 0;
    for (const char *c = name; *c; ++c) {
        hash = hash * 131 + (unsigned char)*c;
    }
    while (slots[hash % SLOTS] && strcmp(slots[hash % SLOTS]->name, name) != 0) {
        ++hash;
    }
    return hash % SLOTS;
}

static void fill_slots(void) {
    for (size_t i = 0; i < SIM_COUNT(tables); ++i) {
        for (const sim_opcode *opcode = tables[i]; opcode->name; ++opcode) {
            slots[slot_of(opcode->name)] = opcode;
        }
    }
    for (size_t i = 0; sim_aliases[i].name; ++i) {
        const char *name = sim_aliases[i].name;
        renamed[i] = *slots[slot_of(sim_aliases[i].row)];
        renamed[i].name = name;
        if (renamed[i].lanes && (name[0] == 's' || strncmp(name, "v_s_", 4) == 0)) {
            sim_valu_make_scalar(&renamed[i]);
        }
        slots[slot_of(name)] = &renamed[i];
    }
}

const sim_opcode *sim_opcode_find(const char *name) {
    pthread_once(&slots_once, fill_slots);
    return slots[slot_of(name)];
}

atomic_bool *sim_opcode_executed(const sim_opcode *opcode) {
    return &executed[slot_of(opcode->name)];
}

/* CKSIM_OPCODE_LOG names a file that gets a line for each opcode: 1 if it ran, else 0, and its
 * name.
 */
__attribute__((destructor)) static void write_log(void) {
    const char *path = getenv("CKSIM_OPCODE_LOG");
    FILE *log = path && *path ? fopen(path, "a") : NULL;
    for (size_t i = 0; log && i < SLOTS; ++i) {
        if (slots[i]) {
            fprintf(log, "%d %s\n", atomic_load(&executed[i]), slots[i]->name);
        }
    }
    if (log) {
        fclose(log);
    }
}
