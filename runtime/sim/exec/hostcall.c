/* The layouts are those that the device library's __ockl_hostcall_internal uses. A wave takes a
 * packet from one stack, pushes it on another, and sleeps until the host clears its flag. So
 * s_sleep is where the calls are answered. A kernel can write anything here: nothing is trusted. */
#include "exec/hostcall.h"

#include "exec/machine.h"

#include <stdlib.h>

enum { SERVICE_PRINTF = 2, SLOTS = 8, MAX_MESSAGE_WORDS = 1 << 20 };

/* A lane's first slot describes its piece of a message, which is in the others. */
enum { BEGINS = 1, ENDS = 2, LENGTH_SHIFT = 5, ID_SHIFT = 8 };

typedef struct {
    uint64_t next, lanes;
    uint32_t service, ready;
} header;

typedef uint64_t payload[SIM_LANES][SLOTS];

typedef struct {
    uint64_t headers, payloads, doorbell, free_stack, ready_stack, index_mask;
    uint64_t signal[8]; /* with no mailbox, so ringing it sends no interrupt */
} buffer;

typedef struct {
    uint64_t *words;
    size_t count;
} message;

struct sim_hostcall {
    sim_memory *memory;
    sim_block *block;
    buffer *shared;
    header *headers;
    payload *payloads;
    uint64_t packets; /* a power of two; the first stands for none */
    message *messages;
    size_t message_count, open_messages;
};

sim_hostcall *sim_hostcall_create(sim_memory *memory, uint64_t waves, sim_error *error) {
    uint64_t packets = 2;
    while (packets <= waves) {
        packets *= 2;
    }
    sim_hostcall *self = calloc(1, sizeof *self);
    const uint64_t bytes = sizeof(buffer) + packets * (sizeof(header) + sizeof(payload));
    sim_block *block = self ? sim_memory_allocate(memory, bytes, SIM_BLOCK_ARGUMENTS, error) : NULL;
    if (!block) {
        free(self);
        sim_fail_memory(error);
        return NULL;
    }
    *self = (sim_hostcall){memory, block, (buffer *)block->data, .packets = packets};
    self->headers = (header *)(self->shared + 1);
    self->payloads = (payload *)(self->headers + packets);
    *self->shared = (buffer){.headers = (uintptr_t)self->headers,
                             .payloads = (uintptr_t)self->payloads,
                             .doorbell = (uintptr_t)self->shared->signal,
                             .free_stack = 1,
                             .index_mask = packets - 1};
    for (uint64_t i = 1; i + 1 < packets; ++i) {
        self->headers[i].next = i + 1;
    }
    return self;
}

void sim_hostcall_free(sim_hostcall *hostcall) {
    if (!hostcall) {
        return;
    }
    for (size_t i = 0; i < hostcall->message_count; ++i) {
        free(hostcall->messages[i].words);
    }
    free(hostcall->messages);
    sim_memory_free(hostcall->memory, hostcall->block);
    free(hostcall);
}

uint64_t sim_hostcall_address(const sim_hostcall *hostcall) {
    return sim_block_address(hostcall->block);
}

/* NULL if the descriptor names no open message, or memory runs out. */
static message *find_message(sim_hostcall *self, uint64_t *descriptor) {
    if (!(*descriptor & BEGINS)) {
        const uint64_t id = *descriptor >> ID_SHIFT;
        return id < self->message_count && self->messages[id].words ? &self->messages[id] : NULL;
    }
    self->message_count = self->open_messages ? self->message_count : 0;
    message *grown = realloc(self->messages, (self->message_count + 1) * sizeof *grown);
    if (!grown) {
        return NULL;
    }
    self->messages = grown;
    *descriptor = (*descriptor & 0xff & ~(uint64_t)BEGINS) | self->message_count << ID_SHIFT;
    grown[self->message_count] = (message){0};
    ++self->open_messages;
    return &grown[self->message_count++];
}

/* A message's first word says whether it is for stderr. */
static bool add_piece(sim_hostcall *self, uint64_t slots[SLOTS]) {
    const size_t length = slots[0] >> LENGTH_SHIFT & 7;
    message *text = find_message(self, &slots[0]);
    uint64_t *grown = text && text->count < MAX_MESSAGE_WORDS
                          ? realloc(text->words, (text->count + SLOTS) * sizeof *grown)
                          : NULL;
    if (!grown) {
        return false;
    }
    text->words = grown;
    memcpy(grown + text->count, slots + 1, length * sizeof *grown);
    text->count += length;
    if (slots[0] & ENDS) {
        sim_reader reader = {.data = (const uint8_t *)grown, .bytes = text->count * sizeof *grown};
        FILE *stream = sim_read_number(&reader, 8) & 1 ? stderr : stdout;
        slots[0] = (uint64_t)sim_print_message(stream, reader);
        free(grown);
        *text = (message){0};
        --self->open_messages;
    }
    return true;
}

static bool answer(sim_wave *wave, sim_hostcall *self, uint64_t index) {
    header *packet = &self->headers[index];
    if (packet->service != SERVICE_PRINTF) {
        return sim_wave_fail(wave, SIM_FAULT_INSTRUCTION, SIM_NO_LANE,
                             "the kernel asks the host for service %u; cksim gives printf and "
                             "assert, but not malloc or new",
                             packet->service);
    }
    SIM_EACH_LANE(lane, packet->lanes) {
        if (!add_piece(self, self->payloads[index][lane])) {
            return sim_wave_fail(wave, SIM_FAULT_INSTRUCTION, lane,
                                 "its call of printf is corrupt or too long");
        }
    }
    packet->ready = 0;
    return true;
}

/* A kernel that can make a call has atomics, so all of its workgroups run on one thread. */
void sim_wave_sleep(sim_wave *wave) {
    sim_hostcall *self = wave->group->launch->hostcall;
    if (!self || !wave->group->launch->code->communicates) {
        return;
    }
    uint64_t index = self->shared->ready_stack % self->packets;
    self->shared->ready_stack = 0;
    for (uint64_t left = self->packets; index && left && answer(wave, self, index); --left) {
        index = self->headers[index].next % self->packets;
        ++wave->group->global_writes;
    }
}
