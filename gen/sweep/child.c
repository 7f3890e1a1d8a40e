#include "sweep/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* A process that is stuck in a driver cannot be killed, and is then left behind. */
enum { REAP_MILLISECONDS = 5000 };

/* Takes the process group along, and with it any compiler. */
static _Noreturn void perish(void) {
    kill(0, SIGKILL);
    _exit(STATUS_NO_TOOL);
}

static void *outlive_no_parent(void *socket) {
    while (poll(&(struct pollfd){.fd = *(const int *)socket}, 1, -1) < 0) {
    }
    perish();
}

void child_send(int socket, Message *message) {
    if (message_send(message, socket) != 0) {
        perish();
    }
}

static _Noreturn void live(ChildMain *run, void *context, int socket) {
    pthread_t watcher;
    if (setpgid(0, 0) != 0) {
        _exit(STATUS_NO_TOOL);
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGTTOU, SIG_IGN);
    pthread_create(&watcher, NULL, outlive_no_parent, &socket);
    run(context, socket);
    _exit(STATUS_DONE);
}

int child_start(Child *children, size_t count, size_t index, ChildMain *run, void *context) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) {
        return errno;
    }
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    fflush(NULL);
    const pid_t pid = fork();
    const int error = pid < 0 ? errno : 0;
    if (pid == 0) {
        /* A copy of the parent's ends would hide its death from the other workers. */
        close(ends[0]);
        for (size_t i = 0; i < count; ++i) {
            if (children[i].pid) {
                close(children[i].socket);
            }
        }
        live(run, context, ends[1]);
    }
    close(ends[1]);
    if (error) {
        close(ends[0]);
        return error;
    }
    setpgid(pid, pid); /* as it does itself, so that either may come first */
    children[index] = (Child){.pid = pid, .socket = ends[0]};
    return 0;
}

/* If it has died, the next read tells. */
void child_assign(const Child *child, size_t unit) {
    const uint64_t index = unit;
    send(child->socket, &index, sizeof index, MSG_NOSIGNAL);
}

const JsonValue *child_next_message(Child *child) {
    Text *inbox = &child->inbox;
    const char *end = memchr(text_string(inbox), '\n', inbox->size);
    if (!end) {
        return NULL;
    }
    const size_t size = (size_t)(end - inbox->bytes) + 1;
    child->next = NULL;
    arena_reset(&child->tree);
    const JsonValue *message = message_parse(&child->tree, inbox->bytes, size);
    memmove(inbox->bytes, end + 1, inbox->size - size);
    text_resize(inbox, inbox->size - size);
    return message;
}

const char *child_stop(Child *child, Arena *arena) {
    int status = 0;
    kill(-child->pid, SIGKILL);
    for (int waited = 0; waited < REAP_MILLISECONDS; ++waited) {
        if (waitpid(child->pid, &status, WNOHANG) != 0) {
            break;
        }
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    close(child->socket);
    text_free(&child->inbox);
    arena_free(&child->tree);
    *child = (Child){0};
    if (!WIFSIGNALED(status)) {
        return arena_format(arena, "ended with status %d", WEXITSTATUS(status));
    }
    return WTERMSIG(status) == SIGKILL
               ? "was killed, perhaps for want of memory"
               : arena_format(arena, "crashed (%s)", strsignal(WTERMSIG(status)));
}
