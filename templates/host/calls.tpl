@# The functions of NAME.c.
@takes built, name, names_fp8

@macro library_calls()
    ckrt_status ${name}_open(int device, const ckrt_options *options, ${name}_library **library) {
        if (!library) {
            return ckrt_fail(CKRT_BAD_ARGUMENT, "library is NULL");
        }
        ckrt_library *opened = NULL;
        const ckrt_status status = ckrt_open(&ckgen_table, ${built ? "&ckgen_code" : "NULL"}, device, options, &opened);
        *library = (${name}_library *)opened;
        return status;
    }

    void ${name}_close(${name}_library *library) {
        ckrt_close((ckrt_library *)library);
    }

    const char *${name}_last_error(void) {
        return ckrt_last_error();
    }
    @if names_fp8

        ckrt_fp8_form ${name}_fp8_form(const ${name}_library *library) {
            return ckrt_library_fp8_form((const ckrt_library *)library);
        }
    @end
@end

@macro operation_calls(operation, call)
    static ckrt_status ckgen_read_${operation.name}(const ${call}_args *given, ckrt_problem *problem) {
        ${call}_args args = {0};
        const size_t least_size = offsetof(${call}_args, workspace_bytes) + sizeof(size_t);
        const ckrt_status status = ckrt_read_struct(&args, sizeof args, least_size, given, "args");
        *problem = (ckrt_problem){
            .extent = {args.m, args.n, args.k},
            .batch = args.${operation.batch},
            .tensors = {
                @for operand in operation.operands
                    @call tensor_row(operand)
                @end
            },
            @if len(operation.scalars) > 0
                @call scalar_rows(operation.scalars, operation.scalars_flag)
            @end
            @if operation.names_fp8
                .fp8_form = args.fp8_form,
            @end
            @if operation.batch_pointers
                .pointer_alignment = args.pointer_alignment,
            @end
            .cus = args.cus,
            .workspace = args.workspace,
            .workspace_bytes = args.workspace_bytes,
        };
        @if len(operation.packs) > 0
            return status == CKRT_OK ? ckrt_check_packing(args.packing) : status;
        @else
            return status;
        @end
    }
    @call forward(operation, "", "", "ckrt_launch", "void *", "stream")
    @call forward(operation, "_workspace", "const ", "ckrt_workspace", "size_t *", "bytes")
    @call forward(operation, "_workspace_bound", "const ", "ckrt_workspace_bound", "size_t *", "bytes")
    @call forward(operation, "_kernel", "const ", "ckrt_kernel_name", "const char **", "name")
    @for pack in operation.packs

        ckrt_status ${call}_pack_${pack.name}_size(const ckrt_pack_args *args, ckrt_pack_sizes *sizes) {
            return ckrt_pack_size(&ckgen_table, ${operation.index}, ${pack.constant}, args, sizes);
        }
        @call preparation(operation, "pack", pack)
        @if pack.sparse
            @call preparation(operation, "check", pack)
        @end
    @end
    @if operation.quantizes

        ckrt_status ${call}_quantize_a(
            ${name}_library *library, const ckrt_quantize_args *args, void *stream) {
            return ckrt_quantize((ckrt_library *)library, ${operation.index}, args, stream);
        }

        ckrt_status ${call}_quantize_a_host(const ckrt_quantize_args *args) {
            return ckrt_quantize_host(&ckgen_table, ${operation.index}, args);
        }
    @end
@end

@macro scalar_rows(scalars, flag)
    .scalars = {\
    @for scalar in scalars
        args.${scalar}${loop.last ? "" : ", "}\
    @end
    },
    .scalars_set = args.${flag},
@end

@macro tensor_row(operand)
    {.data = args.${operand.name}\
    @if operand.has_ld
        , .ld = args.${operand.ld_name}\
    @end
    @if operand.has_step
        , .step = args.step_${operand.name}\
    @end
    @if operand.has_stride
        , .stride = args.stride_${operand.name}\
    @end
    },
@end

@macro preparation(operation, verb, pack)

    ckrt_status ${operation.call}_${verb}_${pack.name}(
        ${name}_library *library, const ckrt_pack_args *args, void *stream) {
        return ckrt_${verb}((ckrt_library *)library, ${operation.index}, ${pack.constant}, args, stream);
    }

    ckrt_status ${operation.call}_${verb}_${pack.name}_host(const ckrt_pack_args *args) {
        return ckrt_${verb}_host(&ckgen_table, ${operation.index}, ${pack.constant}, args);
    }
@end

@macro forward(operation, suffix, qualifier, callee, type, parameter)

    ckrt_status ${operation.call}${suffix}(
        ${qualifier}${name}_library *library, const ${operation.call}_args *args, ${type}${parameter}) {
        ${operation.problem_type} problem;
        const ckrt_status status = ckgen_read_${operation.name}(args, &problem);
        if (status != CKRT_OK) {
            return status;
        }
        return ${callee}((${qualifier}ckrt_library *)library, ${operation.index}, &problem, ${parameter});
    }
@end
