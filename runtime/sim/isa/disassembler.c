#define _GNU_SOURCE 1
#include "isa/disassembler.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* From llvm-c/Disassembler.h and llvm-c/Core.h. Written once. */
static struct {
    void *(*create)(const char *triple, const char *cpu, const char *features, void *info, int tag,
                    void *operand_info, void *symbol_lookup);
    size_t (*instruction)(void *context, const uint8_t *code, uint64_t bytes, uint64_t pc,
                          char *text, size_t text_bytes);
    void (*dispose)(void *context);
    unsigned major;
    sim_error error;
} llvm;
static pthread_once_t llvm_once = PTHREAD_ONCE_INIT;

static bool find(void *library, const char *name, void *function) {
    void *symbol = dlsym(library, name);
    memcpy(function, &symbol, sizeof symbol);
    return symbol || sim_fail(&llvm.error, hipErrorNotInitialized,
                              "the LLVM library lacks %s; cksim needs LLVM 16 or later with the "
                              "AMDGPU target",
                              name);
}

static bool call(void *library, const char *name) {
    void (*function)(void) = NULL;
    if (!find(library, name, &function)) {
        return false;
    }
    function();
    return true;
}

/* The newest of ROCm's. From ROCm 7.14, each release lies under core-X.Y (ROCm/TheRock, issue
 * 6716), so an upgrade moves the one that cksim was built with. */
static void find_rocms_llvm(char path[PATH_MAX]) {
    static const char *const releases[] = {"", "/core*", "-[0-9]*"};
    static const char *const folders[] = {"llvm/lib", "lib/llvm/lib"};
    const char *root = getenv("ROCM_PATH");
    glob_t found = {0};
    for (size_t i = 0; i < SIM_COUNT(releases) * SIM_COUNT(folders); ++i) {
        char pattern[PATH_MAX];
        snprintf(pattern, sizeof pattern, "%s%s/%s/libLLVM.so*", root && *root ? root : "/opt/rocm",
                 releases[i / SIM_COUNT(folders)], folders[i % SIM_COUNT(folders)]);
        glob(pattern, i ? GLOB_APPEND : 0, NULL, &found);
    }
    for (size_t i = 0; i < found.gl_pathc; ++i) {
        if (i == 0 || strverscmp(found.gl_pathv[i], path) > 0) {
            snprintf(path, PATH_MAX, "%s", found.gl_pathv[i]);
        }
    }
    globfree(&found);
}

static void load_llvm(void) {
    const char *chosen = getenv("CKSIM_LLVM");
    char usual[PATH_MAX] = SIM_LLVM_LIBRARY;
    if (access(usual, F_OK) != 0) {
        find_rocms_llvm(usual);
    }
    void *library = dlopen(chosen && *chosen ? chosen : usual, RTLD_LAZY | RTLD_LOCAL);
    if (!library) {
        sim_fail(&llvm.error, hipErrorNotInitialized,
                 "cannot load LLVM's disassembler: %s; install libllvm22, or name a libLLVM in "
                 "CKSIM_LLVM",
                 dlerror());
        return;
    }
    void (*version)(unsigned *major, unsigned *minor, unsigned *patch) = NULL;
    if (find(library, "LLVMGetVersion", &version) &&
        call(library, "LLVMInitializeAMDGPUTargetInfo") &&
        call(library, "LLVMInitializeAMDGPUTargetMC") &&
        call(library, "LLVMInitializeAMDGPUDisassembler") &&
        find(library, "LLVMCreateDisasmCPUFeatures", &llvm.create) &&
        find(library, "LLVMDisasmInstruction", &llvm.instruction) &&
        find(library, "LLVMDisasmDispose", &llvm.dispose)) {
        version(&llvm.major, NULL, NULL);
    }
}

/* LLVM aborts on a target that it does not know, so its version is checked first. */
static void *open_disassembler(const sim_target *target, sim_error *error) {
    pthread_once(&llvm_once, load_llvm);
    if (llvm.error.status != hipSuccess) {
        *error = llvm.error;
        return NULL;
    }
    const sim_arch *arch = sim_arch_by_machine(target->elf_machine);
    const char *features =
        arch && sim_is_rdna(arch) && llvm.major >= SIM_LLVM_WITH_HALVES ? "+real-true16" : "";
    void *disassembler =
        llvm.major >= target->oldest_llvm
            ? llvm.create("amdgcn-amd-amdhsa", target->name, features, NULL, 0, NULL, NULL)
            : NULL;
    if (!disassembler) {
        sim_fail(error, hipErrorNotInitialized,
                 "LLVM %u cannot decode %s; name libLLVM %u or later in CKSIM_LLVM", llvm.major,
                 target->name, target->oldest_llvm);
    }
    return disassembler;
}

/* LLVM 22 crashes on about one invalid encoding in ten thousand, such as a literal where none is
 * allowed. So while it runs, a fault on its thread only means that the bytes are no instruction. */
static struct {
    pthread_mutex_t lock;
    pthread_t thread;
    atomic_bool armed;
    sigjmp_buf escape;
    struct sigaction programs; /* the handler that gets every other fault */
} guard = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void on_fault(int number, siginfo_t *info, void *context) {
    const struct sigaction *other = &guard.programs;
    if (guard.armed && pthread_equal(guard.thread, pthread_self())) {
        siglongjmp(guard.escape, 1);
    } else if (other->sa_handler == SIG_DFL || other->sa_handler == SIG_IGN) {
        sigaction(number, other, NULL); /* the fault comes again on return */
    } else if (other->sa_flags & SA_SIGINFO) {
        other->sa_sigaction(number, info, context);
    } else {
        other->sa_handler(number);
    }
}

static void raise_guard(void) {
    const struct sigaction own = {.sa_sigaction = on_fault,
                                  .sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK};
    pthread_mutex_lock(&guard.lock);
    guard.thread = pthread_self();
    sigaction(SIGSEGV, NULL, &guard.programs);
    sigaction(SIGSEGV, &own, NULL);
}

static void lower_guard(void) {
    struct sigaction found;
    sigaction(SIGSEGV, &guard.programs, &found);
    if (found.sa_sigaction != on_fault) { /* the program has set another meanwhile */
        sigaction(SIGSEGV, &found, NULL);
    }
    pthread_mutex_unlock(&guard.lock);
}

static void list_one(void *disassembler, const uint8_t *code, size_t bytes, size_t at,
                     sim_listing_line *line) {
    line->bytes = 0;
    if (sigsetjmp(guard.escape, 0) == 0) {
        guard.armed = true;
        line->bytes = (uint32_t)llvm.instruction(disassembler, code + at, bytes - at, at,
                                                 line->text, sizeof line->text);
    }
    guard.armed = false;
    if (line->bytes == 0) {
        *line = (sim_listing_line){.bytes = 4};
    }
}

bool sim_disassemble(const sim_target *target, const uint8_t *code, size_t bytes,
                     sim_listing_reader *reader, void *context, sim_error *error) {
    void *disassembler = open_disassembler(target, error);
    if (!disassembler) {
        return false;
    }
    bool going = true;
    raise_guard();
    for (size_t at = 0; going && at < bytes;) {
        sim_listing_line line;
        list_one(disassembler, code, bytes, at, &line);
        going = reader(context, &line);
        at += line.bytes;
    }
    lower_guard();
    llvm.dispose(disassembler);
    return going;
}
