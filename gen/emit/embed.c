/* A build tool: `embed OUTPUT HEADER ARRAY ROOT FILE...` writes a C file that holds the files. Each
 * is named by what follows the last ROOT in its path. */
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { OUTPUT = 1, HEADER, ARRAY, ROOT, FIRST_FILE, BYTES_A_LINE = 20 };

static const char *after_last(const char *path, const char *part) {
    for (const char *at = strstr(path, part); at; at = strstr(path, part)) {
        path = at + strlen(part);
    }
    return path;
}

static bool embed_file(FILE *out, const char *path, int number) {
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
    fprintf(out, "#include \"%s\"\n\n", argv[HEADER]);
    for (int i = FIRST_FILE; i < argc; ++i) {
        if (!embed_file(out, argv[i], i)) {
            return false;
        }
    }
    fprintf(out, "const Source %s[] = {\n", argv[ARRAY]);
    for (int i = FIRST_FILE; i < argc; ++i) {
        fprintf(out, "    {\"%s\", (const char *)file_%d, sizeof file_%d - 1},\n",
                after_last(argv[i], argv[ROOT]), i, i);
    }
    fprintf(out, "};\nconst size_t %s_count = %d;\n", argv[ARRAY], argc - FIRST_FILE);
    return !ferror(out);
}

int main(int argc, char **argv) {
    if (argc <= FIRST_FILE) {
        fputs("usage: embed OUTPUT HEADER ARRAY ROOT FILE...\n", stderr);
        return 2;
    }
    FILE *out = fopen(argv[OUTPUT], "w");
    if (!out) {
        perror(argv[OUTPUT]);
        return 1;
    }
    const bool complete = embed_all(out, argc, argv);
    return fclose(out) == 0 && complete ? 0 : 1;
}
