/* A build tool: `embed OUTPUT ROOT NAME...` writes a C file that holds each file ROOT/NAME. */
#include <stdbool.h>
#include <stdio.h>

enum { FIRST_NAME = 3, BYTES_A_LINE = 20 };

static bool embed_file(FILE *out, const char *root, const char *name, int number) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", root, name);
    FILE *in = fopen(path, "rb");
    if (!in) {
        perror(path);
        return false;
    }
    fprintf(out, "static const unsigned char file_%d[] = {", number);
    for (int byte = getc(in), count = 0; byte != EOF; byte = getc(in), ++count) {
        fprintf(out, "%s%d,", count % BYTES_A_LINE ? "" : "\n    ", byte);
    }
    fputs("0};\n\n", out);
    const bool complete = !ferror(in);
    fclose(in);
    return complete;
}

static bool embed_all(FILE *out, int argc, char **argv) {
    fputs("#include \"emit/templates.h\"\n\n", out);
    for (int i = FIRST_NAME; i < argc; ++i) {
        if (!embed_file(out, argv[2], argv[i], i)) {
            return false;
        }
    }
    fputs("const Source emit_builtin_templates[] = {\n", out);
    for (int i = FIRST_NAME; i < argc; ++i) {
        fprintf(out, "    {\"%s\", (const char *)file_%d, sizeof file_%d - 1},\n", argv[i], i, i);
    }
    fprintf(out, "};\nconst size_t emit_builtin_template_count = %d;\n", argc - FIRST_NAME);
    return !ferror(out);
}

int main(int argc, char **argv) {
    if (argc <= FIRST_NAME) {
        fputs("usage: embed OUTPUT ROOT NAME...\n", stderr);
        return 2;
    }
    FILE *out = fopen(argv[1], "w");
    if (!out) {
        perror(argv[1]);
        return 1;
    }
    const bool complete = embed_all(out, argc, argv);
    return fclose(out) == 0 && complete ? 0 : 1;
}
