/* The program's exit status. */
#ifndef BASE_STATUS_H
#define BASE_STATUS_H

typedef enum Status {
    STATUS_DONE = 0,
    STATUS_WRONG = 1,     /* a wrong result or a failed check */
    STATUS_BAD_INPUT = 2, /* a bad command, config or input */
    STATUS_NO_TOOL = 3,   /* a compiler or device is missing or failed */
} Status;

#endif
