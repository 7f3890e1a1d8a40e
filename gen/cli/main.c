#include "cli/cli.h"

#include <signal.h>

int main(int argc, char **argv) {
    signal(SIGXFSZ,
           SIG_IGN); /* a limit on a file's size then fails the write, as a full disk does */
    return (int)cli_main(argc, argv);
}
