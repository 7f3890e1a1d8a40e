/* Our declarations of hipRTC and NVRTC. Their calls differ only in name, in the tag of a program's
 * handle, and in the constness of a list of strings. */
#ifndef CKRT_JIT_RTC_API_H
#define CKRT_JIT_RTC_API_H

#include <stddef.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define CKRT_RTC_CALLS(CALL, Program, Strings)                                                     \
    CALL(unsigned, version, hiprtcVersion, nvrtcVersion, (int *, int *))                           \
    CALL(const char *, error_string, hiprtcGetErrorString, nvrtcGetErrorString, (unsigned))        \
    CALL(unsigned, create, hiprtcCreateProgram, nvrtcCreateProgram,                                \
         (Program *, const char *, const char *, int, Strings, Strings))                           \
    CALL(unsigned, destroy, hiprtcDestroyProgram, nvrtcDestroyProgram, (Program *))                \
    CALL(unsigned, compile, hiprtcCompileProgram, nvrtcCompileProgram, (Program, int, Strings))    \
    CALL(unsigned, log_size, hiprtcGetProgramLogSize, nvrtcGetProgramLogSize, (Program, size_t *)) \
    CALL(unsigned, log, hiprtcGetProgramLog, nvrtcGetProgramLog, (Program, char *))                \
    CALL(unsigned, code_size, hiprtcGetCodeSize, nvrtcGetCUBINSize, (Program, size_t *))           \
    CALL(unsigned, code, hiprtcGetCode, nvrtcGetCUBIN, (Program, char *))

/* These are NVRTC's alone. */
#define CKRT_PTX_CALLS(CALL, Program)                                \
    CALL(unsigned, ptx_size, , nvrtcGetPTXSize, (Program, size_t *)) \
    CALL(unsigned, ptx, , nvrtcGetPTX, (Program, char *))
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
