/* `ckgen list instructions NAME` */
#ifndef CLI_LANE_MAPS_H
#define CLI_LANE_MAPS_H

#include "cli/cli.h"

/* Prints the lane maps of each instruction of this name on the archs, which are TargetBits. */
Status cli_list_lane_maps(const Invocation *invocation, const char *name, unsigned archs);

#endif
