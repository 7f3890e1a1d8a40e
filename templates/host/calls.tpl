@# The functions of NAME.c.

@macro library_calls()
    /* From ${name}_code.c. A linker takes nothing out of an archive for a weak reference. */
    #ifdef ${upper_name}_EMBEDDED_CODE
    extern const ckrt_code_list ${name}_code;
    #else
    extern const ckrt_code_list ${name}_code __attribute__((weak));
    #endif

    ckrt_status ${name}_open(int device, const ckrt_options *options, ${name}_library **library) {
        if (!library) {
            return ckrt_fail(CKRT_BAD_ARGUMENT, "library is NULL");
        }
        ckrt_library *opened = NULL;
        const ckrt_status status = ckrt_open(&ckgen_table, &${name}_code, device, options, &opened);
        *library = (${name}_library *)opened;
        return status;
    }

    void ${name}_close(${name}_library *library) {
        ckrt_close((ckrt_library *)library);
    }

    const char *${name}_last_error(void) {
        return ckrt_last_error();
    }
@end

@macro operation_calls(operation, call)
    static ckrt_status ckgen_read_${operation.name}(const ${call}_args *given, ckrt_problem *problem) {
        ${call}_args args = {0};
        const size_t least_size = offsetof(${call}_args, workspace_bytes) + sizeof(size_t);
        const ckrt_status status = ckrt_read_struct(&args, sizeof args, least_size, given, "args");
        *problem = (ckrt_problem){
            .extent = {args.m, args.n, args.k},
            .tensors = {\
                @for operand in operation.operands
                    {.data = args.${operand.name}, .ld = args.${operand.ld_name}}${loop.last ? "" : ", "}\
                @end
            },
            .workspace = args.workspace,
            .workspace_bytes = args.workspace_bytes,
        };
        return status;
    }
    @call forward(operation, "", "", "ckrt_launch", "void *", "stream")
    @call forward(operation, "_workspace", "const ", "ckrt_workspace", "size_t *", "bytes")
    @call forward(operation, "_workspace_bound", "const ", "ckrt_workspace_bound", "size_t *", "bytes")
    @call forward(operation, "_kernel", "const ", "ckrt_kernel_name", "const char **", "name")
@end

@macro forward(operation, suffix, qualifier, callee, type, parameter)

    ckrt_status ${operation.call}${suffix}(
        ${qualifier}${name}_library *library, const ${operation.call}_args *args, ${type}${parameter}) {
        ckrt_problem problem;
        const ckrt_status status = ckgen_read_${operation.name}(args, &problem);
        if (status != CKRT_OK) {
            return status;
        }
        return ${callee}((${qualifier}ckrt_library *)library, ${operation.index}, &problem, ${parameter});
    }
@end
