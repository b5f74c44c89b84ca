#include "provider/cli/files.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "provider/cli/text.h"

enum { MOST_FILE_BYTES = 64 << 20 };

char *read_all(int descriptor, size_t *length) {
    char *text = NULL, block[4096];
    size_t unwanted;
    FILE *out = open_memstream(&text, length ? length : &unwanted);
    if (!out) return NULL;
    ssize_t got;
    while ((got = read(descriptor, block, sizeof block)) > 0 && ftell(out) < MOST_FILE_BYTES)
        fwrite(block, 1, (size_t)got, out);
    int error = got > 0 ? EFBIG : errno;
    fclose(out);
    keep(text);
    errno = error;
    return got == 0 ? text : NULL;
}

char *read_file(const char *path, size_t *length) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return NULL;
    char *text = read_all(file, length);
    close(file);
    return text;
}

bool write_file(const char *path, const char *text) {
    char *draft = format("%s.XXXXXX", path);
    int file = mkstemp(draft);
    if (file < 0) return false;
    bool written = dprintf(file, "%s", text) >= 0 && fchmod(file, 0644) == 0 && fsync(file) == 0;
    if (close(file) == 0 && written && rename(draft, path) == 0) return true;
    int error = errno;
    unlink(draft);
    errno = error;
    return false;
}

const char *program_folder(void) {
    char *path = realpath("/proc/self/exe", NULL);
    if (!path) err(EXIT_FAILURE, "cannot find this program's own file");
    *strrchr(path, '/') = '\0';
    return keep(path);
}
