/* A worker process, which sends messages to its parent. */
#ifndef SWEEP_CHILD_H
#define SWEEP_CHILD_H

#include "sweep/message.h"

/* Starts as {0}, which is no process. */
typedef struct Child {
    pid_t pid;
    int socket;
    Text inbox;
    Arena tree;      /* of the latest message */
    double deadline; /* on progress_clock(); 0 for none */

    /* The rest is the caller's. */
    bool greeted, busy;
    size_t unit;
    size_t known_count;    /* of units, when it was forked */
    const JsonValue *next; /* the case that it is in, or NULL */
} Child;

/* All that the new process does. It ends with its parent, and so do the compilers that it starts.
 */
typedef void ChildMain(void *context, int socket);

/* Starts children[index]. Returns 0 or an errno value. */
int child_start(Child *children, size_t count, size_t index, ChildMain *run, void *context);

/* For the new process: message_send(), which ends the process if its parent is gone. */
void child_send(int socket, Message *message);

void child_assign(const Child *child, size_t unit);

/* Takes a whole message from the inbox, if there is one. It lasts until the next one is taken. */
const JsonValue *child_next_message(Child *child);

/* Ends it and all that it started. Returns how it had ended, if it had: "crashed (Aborted)". */
const char *child_stop(Child *child, Arena *arena);

#endif
