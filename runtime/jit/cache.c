/* The disk cache: one file an object, named SOURCE-COMPILER by two hashes. A file is written under
 * a temporary name and renamed, and is checked when read. Nobody takes a lock, so nobody can be
 * left waiting; processes that race all compile, and all write the same bytes. */
#define _GNU_SOURCE 1
#include "jit/compiler.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* The format's version is in both. */
#define CACHE_FOLDER "objects-1"
#define ENTRY_MAGIC "ckrtobj1"
#define PARTIAL_PREFIX "partial-"

enum { SOURCE_DIGITS = 40, COMPILER_DIGITS = 24, ENTRY_NAME_BYTES = 128 };
enum { ABANDONED_SECONDS = 3600 };

/* The object and the log follow it, and then any PTX, after a NUL. */
typedef struct ckrt_entry_header {
    char magic[8];
    uint64_t object_size;
    /* Of the entry's name too, so that it is only good under that name. */
    ckrt_digest checksum;
} ckrt_entry_header;

static DIR *list_entries(const ckrt_cache *cache) {
    int folder = openat(cache->folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = folder >= 0 ? fdopendir(folder) : NULL;
    if (listing == NULL && folder >= 0) {
        close(folder);
    }
    return listing;
}

static void sweep_abandoned(const ckrt_cache *cache) {
    DIR *listing = list_entries(cache);
    if (listing == NULL) {
        return;
    }
    for (struct dirent *entry; (entry = readdir(listing)) != NULL;) {
        struct stat about;
        if (strncmp(entry->d_name, PARTIAL_PREFIX, strlen(PARTIAL_PREFIX)) == 0 &&
            fstatat(cache->folder, entry->d_name, &about, AT_SYMLINK_NOFOLLOW) == 0 &&
            time(NULL) - about.st_mtime > ABANDONED_SECONDS) {
            unlinkat(cache->folder, entry->d_name, 0);
        }
    }
    closedir(listing);
}

static bool choose_cache_path(const char *given, char path[CKRT_PATH_BYTES]) {
    if (given != NULL && given[0] != '\0') {
        return ckrt_path(path, "%s/" CACHE_FOLDER, given);
    }
    /* The XDG specification has a relative path ignored. */
    const char *root = ckrt_environment("XDG_CACHE_HOME");
    if (root != NULL && root[0] == '/') {
        return ckrt_path(path, "%s/ckgen/" CACHE_FOLDER, root);
    }
    root = ckrt_environment("HOME");
    return root != NULL && ckrt_path(path, "%s/.cache/ckgen/" CACHE_FOLDER, root);
}

/* Returns 0, or the errno value of the first that could not be made. */
static int make_private_folders(char *path) {
    int error = 0;
    for (char *end = path; *end != '\0';) {
        end = strchrnul(end + 1, '/');
        const char kept = *end;
        *end = '\0';
        if (mkdir(path, 0700) != 0 && errno != EEXIST && error == 0) {
            error = errno;
        }
        *end = kept;
    }
    return error;
}

/* Whoever can write here chooses the code that runs on the GPU. Root's folder is trusted, so that
 * an image can bring a filled cache. */
static bool is_private(int folder) {
    struct stat about;
    return fstat(folder, &about) == 0 && (about.st_uid == geteuid() || about.st_uid == 0) &&
           (about.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

ckrt_cache ckrt_cache_open(const char *given) {
    ckrt_cache cache = {.folder = -1};
    char path[CKRT_PATH_BYTES];
    if (!choose_cache_path(given, path)) {
        ckrt_fail(CKRT_OK, "the cache has no folder; set XDG_CACHE_HOME");
        return cache;
    }
    const int unmade = make_private_folders(path);
    cache.folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (cache.folder < 0) {
        ckrt_fail(CKRT_OK, "cannot open the cache %s: %s", path,
                  strerror(errno == ENOENT && unmade != 0 ? unmade : errno));
    } else if (!is_private(cache.folder)) {
        ckrt_fail(CKRT_OK, "other users can write to the cache %s", path);
        ckrt_cache_close(&cache);
    } else {
        sweep_abandoned(&cache);
    }
    return cache;
}

void ckrt_cache_close(ckrt_cache *cache) {
    if (cache->folder >= 0) {
        close(cache->folder);
    }
    cache->folder = -1;
}

static void name_source(const char *arch, const char *source, char name[ENTRY_NAME_BYTES]) {
    ckrt_hasher hasher = ckrt_hasher_start();
    ckrt_hasher_add_string(&hasher, arch);
    ckrt_hasher_add_string(&hasher, source);
    ckrt_digest digest = ckrt_hasher_finish(&hasher);
    ckrt_digest_spell(&digest, name);
    name[SOURCE_DIGITS] = '\0';
}

static void name_entry(const ckrt_compiler *compiler, const char *source,
                       char name[ENTRY_NAME_BYTES]) {
    char digits[CKRT_DIGEST_TEXT_BYTES];
    ckrt_digest identity = ckrt_compiler_identity(compiler);
    ckrt_digest_spell(&identity, digits);
    name_source(compiler->arch, source, name);
    ckrt_append(name, ENTRY_NAME_BYTES, "-%.*s", COMPILER_DIGITS, digits);
}

static ckrt_entry_header make_entry_header(const char *name, const ckrt_object *object) {
    ckrt_hasher hasher = ckrt_hasher_start();
    ckrt_hasher_add_string(&hasher, name);
    ckrt_hasher_add(&hasher, &object->size, sizeof object->size);
    ckrt_hasher_add(&hasher, object->bytes, object->size);
    ckrt_hasher_add_string(&hasher, ckrt_object_log(object));
    if (object->ptx != NULL) {
        ckrt_hasher_add_string(&hasher, object->ptx);
    }
    ckrt_entry_header header = {.object_size = object->size,
                                .checksum = ckrt_hasher_finish(&hasher)};
    memcpy(header.magic, ENTRY_MAGIC, sizeof header.magic);
    return header;
}

/* On success, the object has taken over `bytes`. */
static bool parse_entry(const char *name, char *bytes, size_t size, ckrt_object *object) {
    ckrt_entry_header header;
    if (size < sizeof header) {
        return false;
    }
    memcpy(&header, bytes, sizeof header);
    if (header.object_size > size - sizeof header) {
        return false;
    }
    char *body = bytes + sizeof header;
    ckrt_object stored = {
        .bytes = body, .size = header.object_size, .log = body + header.object_size};
    char *log_end = strchr(stored.log, '\0');
    stored.ptx = log_end < bytes + size ? log_end + 1 : NULL;
    const ckrt_entry_header expected = make_entry_header(name, &stored);
    if (memcmp(&header, &expected, sizeof header) != 0) {
        return false;
    }
    ckrt_object kept = {.log = strdup(stored.log),
                        .ptx = stored.ptx != NULL ? strdup(stored.ptx) : NULL};
    if (kept.log == NULL || (stored.ptx != NULL && kept.ptx == NULL)) {
        ckrt_object_free(&kept);
        return false;
    }
    kept.bytes = memmove(bytes, body, stored.size);
    kept.size = stored.size;
    ckrt_object_free(object);
    *object = kept;
    return true;
}

/* Leaves the object alone unless the entry is sound. */
static bool read_entry(const ckrt_cache *cache, const char *name, ckrt_object *object) {
    char *bytes = NULL;
    size_t size = 0;
    if (ckrt_read_file_at(cache->folder, name, &bytes, &size) != 0) {
        return false;
    }
    if (!parse_entry(name, bytes, size, object)) {
        free(bytes);
        return false;
    }
    return true;
}

bool ckrt_cache_find(const ckrt_cache *cache, const ckrt_compiler *compiler, const char *source,
                     ckrt_object *object) {
    *object = (ckrt_object){0};
    char name[ENTRY_NAME_BYTES];
    name_entry(compiler, source, name);
    return cache->folder >= 0 && read_entry(cache, name, object);
}

/* Leaves the object alone unless the entry is sound, and the device can load it. */
static bool read_entry_for(const ckrt_cache *cache, const ckrt_device *device, const char *name,
                           ckrt_object *object) {
    ckrt_object entry = {0};
    if (!read_entry(cache, name, &entry) || !ckrt_device_has(device, ckrt_object_needs(&entry))) {
        ckrt_object_free(&entry);
        return false;
    }
    ckrt_object_free(object);
    *object = entry;
    return true;
}

bool ckrt_cache_find_any(const ckrt_cache *cache, const ckrt_device *device, const char *arch,
                         const char *source, ckrt_object *object) {
    *object = (ckrt_object){0};
    DIR *listing = cache->folder >= 0 ? list_entries(cache) : NULL;
    if (listing == NULL) {
        return false;
    }
    char prefix[ENTRY_NAME_BYTES];
    name_source(arch, source, prefix);
    time_t newest = 0;
    for (struct dirent *entry; (entry = readdir(listing)) != NULL;) {
        struct stat about;
        if (strncmp(entry->d_name, prefix, SOURCE_DIGITS) == 0 &&
            fstatat(cache->folder, entry->d_name, &about, 0) == 0 &&
            (object->bytes == NULL || about.st_mtime > newest) &&
            read_entry_for(cache, device, entry->d_name, object)) {
            newest = about.st_mtime;
        }
    }
    closedir(listing);
    return object->bytes != NULL;
}

/* Containers that share a cache can share a process id too, so the name is claimed with O_EXCL. */
static int create_partial(const ckrt_cache *cache, const char *name,
                          char partial[ENTRY_NAME_BYTES]) {
    int file = -1;
    errno = EEXIST;
    for (int attempt = 0; file < 0 && errno == EEXIST && attempt < 100; ++attempt) {
        snprintf(partial, ENTRY_NAME_BYTES, PARTIAL_PREFIX "%.16s-%ld-%d", name, (long)getpid(),
                 attempt);
        file = openat(cache->folder, partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    }
    return file;
}

/* There is no fsync: an entry that a power cut spoils fails its checksum. */
int ckrt_cache_store(const ckrt_cache *cache, const ckrt_compiler *compiler, const char *source,
                     const ckrt_object *object) {
    char name[ENTRY_NAME_BYTES];
    char partial[ENTRY_NAME_BYTES];
    name_entry(compiler, source, name);
    if (cache->folder < 0) {
        return 0;
    }
    const int file = create_partial(cache, name, partial);
    if (file < 0) {
        return errno;
    }
    const ckrt_entry_header header = make_entry_header(name, object);
    const char *log = ckrt_object_log(object);
    int error = ckrt_write_all(file, &header, sizeof header);
    error = error != 0 ? error : ckrt_write_all(file, object->bytes, object->size);
    error = error != 0 ? error : ckrt_write_all(file, log, strlen(log) + (object->ptx != NULL));
    if (error == 0 && object->ptx != NULL) {
        error = ckrt_write_all(file, object->ptx, strlen(object->ptx));
    }
    if (close(file) != 0 && error == 0) {
        error = errno;
    }
    if (error == 0 && renameat(cache->folder, partial, cache->folder, name) != 0) {
        error = errno;
    }
    if (error != 0) {
        unlinkat(cache->folder, partial, 0);
    }
    return error;
}
