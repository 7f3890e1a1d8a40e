@# A layer's part of NAME.h and of NAME.c.
@takes layer, name
@import "host/header.tpl"
@import "host/calls.tpl"

@macro declaration()

    /* ${layer.name}: a layer of ${layer.experts} experts${layer.shared_experts > 0 ? ", and shared ones after those" : ""}. Each token's output is the weighted sum, over its
     * ${layer.top_k} experts, of w2(activation(w1(token))). An ld or a stride of 0 means dense. */
    typedef struct ${layer.call}_args {
        size_t size;
        int64_t tokens;
        const void *x; /* ${layer.x_type}: tokens x ${layer.hidden} */
        int64_t ld_x;
        /* One of these is set: tokens x ${layer.top_k}. A negative id stands for no expert. */
        const int32_t *ids;
        const int64_t *ids64;
        int64_t ld_ids;
        const float *weights; /* tokens x ${layer.top_k} */
        int64_t ld_weights;
        @if layer.shared_experts > 0
            const float *shared_weights; /* optional: tokens x ${layer.shared_experts}; all are 1 otherwise */
            int64_t ld_shared_weights;
        @end
        const int32_t *expert_map; /* optional: for each id, its expert here, or -1 */
        int64_t global_experts; /* the length of expert_map */
        @for product in layer.products
            /* Each of ${layer.groups} experts has these, with an n of ${product.n} and a k of ${product.k}. */
            @for operand in product.operands
                @if operand.of_expert
                    @call operand_fields(operand, product.call)
                @end
            @end
            @for scalar in product.scalars
                ${product.scalar_type} ${scalar};
            @end
        @end
        const void *add; /* optional, as out: it is added to the result, and may be out */
        int64_t ld_add;
        void *out; /* ${layer.out_type}: tokens x ${layer.hidden}; it may be x */
        int64_t ld_out;
        @if layer.has_scalars
            bool scalars_set; /* without this, a scalar of 0 is refused */
        @end
        @if layer.names_fp8
            ckrt_fp8_form fp8_form; /* of the 8-bit floats; it must be the device's */
        @end
        @if layer.packs
            int packing; /* optional: what CKRT_PACKING was when the weights were packed */
        @end
        uint32_t cus; /* optional: share the products out for so many CUs, in place of the device's */
        void *workspace; /* on the device; it may hold garbage */
        size_t workspace_bytes;
    } ${layer.call}_args;

    ckrt_status ${layer.call}(
        ${name}_library *library, const ${layer.call}_args *args, void *stream);
    ckrt_status ${layer.call}_workspace(
        const ${name}_library *library, const ${layer.call}_args *args, size_t *bytes);
    /* This is enough for every count of tokens up to that of `args`. */
    ckrt_status ${layer.call}_workspace_bound(
        const ${name}_library *library, const ${layer.call}_args *args, size_t *bytes);
    /* Makes ids and weights from a router's logits. It only enqueues. */
    ckrt_status ${layer.call}_route(
        ${name}_library *library, const ckrt_route_args *args, void *stream);
@end

@macro definition()

    static ckrt_status ckgen_read_${layer.name}(const ${layer.call}_args *given, ckrt_layer_problem *problem) {
        ${layer.call}_args args = {0};
        const size_t least_size = offsetof(${layer.call}_args, workspace_bytes) + sizeof(size_t);
        const ckrt_status status = ckrt_read_struct(&args, sizeof args, least_size, given, "args");
        *problem = (ckrt_layer_problem){
            .tokens = args.tokens,
            .x = {.data = args.x, .ld = args.ld_x},
            .ids = {.data = args.ids, .ld = args.ld_ids},
            .ids64 = {.data = args.ids64, .ld = args.ld_ids},
            .weights = {.data = args.weights, .ld = args.ld_weights},
            @if layer.shared_experts > 0
                .shared_weights = {.data = args.shared_weights, .ld = args.ld_shared_weights},
            @end
            .add = {.data = args.add, .ld = args.ld_add},
            .out = {.data = args.out, .ld = args.ld_out},
            .expert_map = args.expert_map,
            .global_experts = args.global_experts,
            .workspace = args.workspace,
            .workspace_bytes = args.workspace_bytes,
            .products = {
                @for product in layer.products
                    @call product_row(product)
                @end
            },
        };
        @if layer.packs
            return status == CKRT_OK ? ckrt_check_packing(args.packing) : status;
        @else
            return status;
        @end
    }
    @call forward(layer, "", "", "ckrt_layer_launch", "void *", "stream")
    @call forward(layer, "_workspace", "const ", "ckrt_layer_workspace", "size_t *", "bytes")
    @call forward(layer, "_workspace_bound", "const ", "ckrt_layer_workspace_bound", "size_t *", "bytes")

    ckrt_status ${layer.call}_route(
        ${name}_library *library, const ckrt_route_args *args, void *stream) {
        return ckrt_layer_route((ckrt_library *)library, ${layer.index}, args, stream);
    }
@end

@macro product_row(product)
    {
        .tensors = {
            @for operand in product.operands
                @if operand.of_expert
                    [${loop.index}] =${" "}\
                    @call tensor_row(operand)
                @end
            @end
        },
        @if len(product.scalars) > 0
            @call scalar_rows(product.scalars, "scalars_set")
        @end
        @if layer.names_fp8
            .fp8_form = args.fp8_form,
        @end
        .cus = args.cus,
    },
@end
