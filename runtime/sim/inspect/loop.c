/* Finds the natural loops of the control-flow graph, since a backward branch alone may only be the
 * way back from a block that the compiler moved aside. The main loop is the one with the most
 * matrix work, among those that hold no other loop with such work. */
#include "inspect/inspect.h"

#include <stdlib.h>

typedef struct {
    int next[2];        /* the following step, and the branch's target */
    int first_source;   /* of the branches that come here */
    int sibling_source; /* the next branch with the same target */
    int entered, left;  /* the depth-first search's clock; 0 until it comes here */
    int parent, tried;  /* the search's stack */
    int member_of;      /* the head of the last loop that took it in */
    bool heads_loop, heads_matrix_loop;
} node;

typedef struct {
    const sim_step *steps;
    node *nodes;
    int count;
    int *order, clock; /* the steps as the search enters them */
    int *body, size;
} graph;

static int compare_with_step(const void *address, const void *step) {
    const uint64_t a = *(const uint64_t *)address;
    const uint64_t b = ((const sim_step *)step)->address;
    return (a > b) - (a < b);
}

static void connect(graph *self) {
    for (int i = 0; i < self->count; ++i) {
        self->nodes[i].first_source = self->nodes[i].member_of = SIM_NO_STEP;
    }
    for (int i = 0; i < self->count; ++i) {
        const sim_step *step = &self->steps[i];
        const sim_step *target = step->branch_address
                                     ? bsearch(&step->branch_address, self->steps,
                                               (size_t)self->count, sizeof *step, compare_with_step)
                                     : NULL;
        node *own = &self->nodes[i];
        own->next[0] = step->falls_through && i + 1 < self->count ? i + 1 : SIM_NO_STEP;
        own->next[1] = target ? (int)(target - self->steps) : SIM_NO_STEP;
        if (target) {
            own->sibling_source = self->nodes[own->next[1]].first_source;
            self->nodes[own->next[1]].first_source = i;
        }
    }
}

static int enter(graph *self, int index, int parent) {
    self->order[self->clock] = index;
    self->nodes[index].entered = ++self->clock;
    self->nodes[index].parent = parent;
    return index;
}

static void search(graph *self, int root) {
    for (int at = enter(self, root, SIM_NO_STEP); at != SIM_NO_STEP;) {
        node *own = &self->nodes[at];
        if (own->tried == 2) {
            own->left = self->clock;
            at = own->parent;
            continue;
        }
        const int next = own->next[own->tried++];
        if (next != SIM_NO_STEP && !self->nodes[next].entered) {
            at = enter(self, next, at);
        } else if (next != SIM_NO_STEP && !self->nodes[next].left) {
            self->nodes[next].heads_loop = true;
        }
    }
}

static void take_in(graph *self, int head, int index) {
    node *own = &self->nodes[index];
    const bool descends =
        own->entered >= self->nodes[head].entered && own->entered <= self->nodes[head].left;
    if (descends && own->member_of != head) {
        own->member_of = head;
        self->body[self->size++] = index;
    }
}

/* The body is what leads back to the head, among the steps that the head leads to. */
static void collect_body(graph *self, int head) {
    self->size = 0;
    take_in(self, head, head);
    for (int i = 0; i < self->size; ++i) {
        const int index = self->body[i];
        if (index > 0 && self->steps[index - 1].falls_through) {
            take_in(self, head, index - 1);
        }
        for (int source = self->nodes[index].first_source; source != SIM_NO_STEP;
             source = self->nodes[source].sibling_source) {
            take_in(self, head, source);
        }
    }
}

/* Any matrix work outranks all else, and the number of vector instructions decides among the rest.
 * 0 for a loop that is ruled out. */
static uint64_t weigh_body(graph *self, int head) {
    uint64_t matrix = 0;
    uint64_t vector = 0;
    bool holds_loop = false;
    bool holds_matrix_loop = false;
    for (int i = 0; i < self->size; ++i) {
        const int index = self->body[i];
        const sim_step *step = &self->steps[index];
        matrix += step->kind == CKSIM_MATRIX ? step->matrix_cycles + !step->matrix_cycles : 0;
        vector += step->kind == CKSIM_VECTOR_ALU;
        holds_loop |= index != head && self->nodes[index].heads_loop;
        holds_matrix_loop |= self->nodes[index].heads_matrix_loop;
    }
    self->nodes[head].heads_matrix_loop = matrix > 0;
    return matrix ? (holds_matrix_loop ? 0 : matrix << 32) : (holds_loop ? 0 : vector + 1);
}

/* Inner loops are entered later, so they are weighed first. Of equals, the first in the code wins.
 */
static int choose(graph *self, sim_step *steps) {
    int best = SIM_NO_STEP;
    uint64_t heaviest = 1;
    for (int i = self->count; i-- > 0;) {
        const int head = self->order[i];
        if (!self->nodes[head].heads_loop) {
            continue;
        }
        collect_body(self, head);
        const uint64_t weight = weigh_body(self, head);
        if (weight > heaviest || (weight == heaviest && (best == SIM_NO_STEP || head < best))) {
            heaviest = weight;
            best = head;
        }
    }
    if (best != SIM_NO_STEP) {
        connect(self); /* forgets the memberships */
        collect_body(self, best);
        for (int i = 0; i < self->size; ++i) {
            steps[self->body[i]].in_loop = true;
        }
    }
    return best;
}

bool sim_find_main_loop(sim_step *steps, int count, int *head) {
    graph self = {.steps = steps,
                  .count = count,
                  .nodes = calloc((size_t)count + 1, sizeof(node)),
                  .order = calloc((size_t)count + 1, sizeof(int)),
                  .body = calloc((size_t)count + 1, sizeof(int))};
    const bool allocated = self.nodes && self.order && self.body;
    if (allocated) {
        connect(&self);
        for (int i = 0; i < count; ++i) { /* indirect jumps and calls lead to the later roots */
            if (!self.nodes[i].entered) {
                search(&self, i);
            }
        }
        *head = choose(&self, steps);
    }
    free(self.nodes);
    free(self.order);
    free(self.body);
    return allocated;
}
