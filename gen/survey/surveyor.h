/* A survey's worker process. Each message that it sends has some of these members:
 *   section, id, record   a record of the file, which replaces any with the same section and id
 *   unit, step, retries   that record's step has begun; if the worker dies, the next starts here
 *   status, fault         that record's step has ended, and how
 *   compiler              its path, so that every worker takes the same
 *   compiled              for each kernel, since a silent worker is taken to hang
 *   opening_peers         true before it opens the peers, and false after
 *   missing               why it has no device or no compiler
 *   end                   it has done all that the time allowed; or, if false, the GPU is lost */
#ifndef SURVEY_SURVEYOR_H
#define SURVEY_SURVEYOR_H

#include "survey/agenda.h"
#include "sweep/message.h"

typedef struct Cursor {
    size_t unit, step;
    bool retries; /* The step has died once, perhaps in a peer, and is now done without those. */
} Cursor;

typedef struct Surveyor {
    /* The parent sets these. */
    const Agenda *agenda;
    ContextRequest request;
    Cursor from;
    double deadline; /* on progress_clock(); no unit begins after it */
    bool alone;      /* compiles each unit by itself, since compiling several has failed */
    bool peerless;   /* opens no peer, since that has failed */
    bool amends;     /* only adds cksim's times to those of a GPU */

    int socket;
    DeviceContext context;
} Surveyor;

/* Begins a message, and leaves it inside the record for the caller to add members. */
void surveyor_begin(Message *message, const char *section, const char *id);
/* Each of these three closes the record and sends it. After a lost GPU, the last never returns. */
void surveyor_tell(const Surveyor *surveyor, Message *message);
void surveyor_announce(const Surveyor *surveyor, Message *message, Cursor next);
void surveyor_finish(const Surveyor *surveyor, Message *message, Status status, const char *fault);

/* Ends the process if its GPU is lost. */
void surveyor_end_if_lost(const Surveyor *surveyor);

/* Sends a message of one member. */
void surveyor_say(const Surveyor *surveyor, const char *key, bool truth);

/* A time or a rate in four digits, or null for 0. */
void surveyor_write_figure(Json *json, const char *key, double figure);

#endif
