/* A backward branch may only be the way back from a block that the compiler moved aside, so loops
 * are taken from the graph. Its strongly connected components are the outermost loops, and without
 * their entries those fall into the loops that they hold. */
#include "build/main_loop.h"

#include "plan/passes.h"

#include <limits.h>

typedef struct Node {
    int region; /* only edges inside a region count */
    int number, low, followed, parent;
    int moves; /* the fewest on the way here from a loop's first matrix instruction */
} Node;

typedef struct Nest {
    const ckrt_cdna_function *function;
    Arena arena;
    Node *nodes;
    int *stack;
    int region_count;
    MainLoop best;
} Nest;

/* Its instructions are in the order in which the search met them, so the first is its entry. */
typedef struct Region {
    const int *members;
    int count;
} Region;

typedef struct Components {
    Region *items;
    size_t count;
    int numbered, depth;
} Components;

static int visit(Nest *nest, Components *found, int index, int parent) {
    Node *node = &nest->nodes[index];
    node->number = node->low = ++found->numbered;
    node->followed = 0;
    node->parent = parent;
    nest->stack[found->depth++] = index;
    return index;
}

/* Its members leave the region that is being searched. */
static void close_component(Nest *nest, Components *found, int root) {
    int count = 1;
    while (nest->stack[found->depth - count] != root) {
        ++count;
    }
    found->depth -= count;
    ++nest->region_count;
    int *members = ARENA_NEW(&nest->arena, int, (size_t)count);
    for (int i = 0; i < count; ++i) {
        members[i] = nest->stack[found->depth + i];
        nest->nodes[members[i]] = (Node){.region = nest->region_count};
    }
    if (count > 1) {
        ARENA_PUSH(&nest->arena, found->items, found->count, (Region){members, count});
    }
}

/* This is Tarjan's search, without recursion. */
static void search_from(Nest *nest, Components *found, int root) {
    const int region = nest->nodes[root].region;
    for (int at = visit(nest, found, root, -1); at >= 0;) {
        Node *node = &nest->nodes[at];
        int next[2];
        if (node->followed < ckrt_cdna_successors(nest->function, at, next)) {
            const int index = next[node->followed++];
            const Node *other = &nest->nodes[index];
            if (other->region == region && other->number == 0) {
                at = visit(nest, found, index, at);
            } else if (other->region == region) {
                node->low = min_int(node->low, other->number);
            }
            continue;
        }
        const int parent = node->parent;
        if (node->low == node->number) {
            close_component(nest, found, at);
        } else {
            nest->nodes[parent].low = min_int(nest->nodes[parent].low, node->low);
        }
        at = parent;
    }
}

/* Moves behind a branch, as where an extreme scale is dealt with, cost an ordinary iteration
 * nothing. So the count is that of the way round, from `start` and back, that has the fewest. */
static int count_moves(Nest *nest, Region loop, int start) {
    Node *nodes = nest->nodes;
    for (int i = 0; i < loop.count; ++i) {
        nodes[loop.members[i]].moves = INT_MAX;
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (int i = 0; i < loop.count; ++i) {
            const int at = loop.members[i];
            const int before = at == start ? 0 : nodes[at].moves;
            const bool moves = nest->function->instructions[at].traits &
                               (CDNA_ACCUMULATOR_READ | CDNA_ACCUMULATOR_WRITE);
            int next[2];
            for (int k = before < INT_MAX ? ckrt_cdna_successors(nest->function, at, next) : 0;
                 k-- > 0;) {
                Node *node = &nodes[next[k]];
                if (node->region == nodes[at].region && before + moves < node->moves) {
                    node->moves = before + moves;
                    changed = true;
                }
            }
        }
    }
    return nodes[start].moves;
}

static MainLoop count_loop(Nest *nest, Region loop, bool *stores) {
    MainLoop counts = {0};
    for (int i = 0; i < loop.count; ++i) {
        const ckrt_cdna_instruction *instruction = &nest->function->instructions[loop.members[i]];
        if (instruction->unit == CDNA_MATRIX && counts.matrix_instructions++ == 0) {
            counts.accumulator_moves = count_moves(nest, loop, loop.members[i]);
        }
        counts.matrix_passes += instruction->passes;
        *stores |= (instruction->traits & CDNA_STORES) != 0;
    }
    return counts;
}

/* Returns whether any loop in the region multiplies. */
static bool weigh_loops(Nest *nest, Region region) { /* NOLINT(misc-no-recursion) */
    const int id = nest->nodes[region.members[0]].region;
    Components found = {0};
    for (int i = 0; i < region.count; ++i) {
        if (nest->nodes[region.members[i]].region == id) {
            search_from(nest, &found, region.members[i]);
        }
    }
    bool multiplies = false;
    for (size_t i = 0; i < found.count; ++i) {
        const Region loop = found.items[i];
        bool stores = false;
        const MainLoop counts = count_loop(nest, loop, &stores);
        if (counts.matrix_instructions == 0) {
            continue;
        }
        multiplies = true;
        nest->nodes[loop.members[0]].region = -1;
        if (!weigh_loops(nest, (Region){loop.members + 1, loop.count - 1}) && !stores &&
            counts.matrix_passes > nest->best.matrix_passes) {
            nest->best = counts;
        }
    }
    return multiplies;
}

MainLoop main_loop_count(const ckrt_cdna_function *function) {
    const size_t count = (size_t)function->count;
    Nest nest = {.function = function};
    int *all = ARENA_NEW(&nest.arena, int, count + 1);
    nest.nodes = ARENA_NEW(&nest.arena, Node, count + 1);
    nest.stack = ARENA_NEW(&nest.arena, int, count + 1);
    for (int i = 0; i < function->count; ++i) {
        all[i] = i;
    }
    weigh_loops(&nest, (Region){all, function->count});
    arena_free(&nest.arena);
    return nest.best;
}
