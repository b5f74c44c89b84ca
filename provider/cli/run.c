/* montlane run */
#include <err.h>
#include <errno.h>
#include <openssl/sha.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "provider/cli/cli.h"
#include "provider/cli/files.h"
#include "provider/cli/recipe.h"

static bool file_holds(const char *path, const char *text) {
    const char *found = read_file(path, NULL);
    return found && strcmp(found, text) == 0;
}

/* The file must outlive this process and be readable by any user: a server may read it again after an upgrade or a
 * change of user, and OpenSSL takes a missing file for an empty policy. Equal texts share one file. */
static const char *lasting_file(const char *text) {
    const char *built = format("%s/openssl.cnf", program_folder());
    if (file_holds(built, text)) return built;

    const char *parent = getenv("TMPDIR");
    const char *folder = format("%s/montlane-%u", parent && *parent == '/' ? parent : "/var/tmp", geteuid());
    struct stat status;
    if ((mkdir(folder, 0700) == 0 && chmod(folder, 0711) != 0) || lstat(folder, &status) != 0)
        err(EXIT_FAILURE, "cannot make %s", folder);
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)))
        errx(EXIT_FAILURE, "others can change %s: remove it, or set TMPDIR", folder);

    unsigned char digest[SHA256_DIGEST_LENGTH];
    if (!SHA256((const unsigned char *)text, strlen(text), digest)) errx(EXIT_FAILURE, "%s", openssl_errors());
    const char *path = format("%s/", folder);
    for (int i = 0; i < 16; i++) path = format("%s%02x", path, digest[i]);
    path = format("%s.cnf", path);
    if (!write_file(path, text)) err(EXIT_FAILURE, "cannot write %s", path);
    return path;
}

int command_run(int count, char *arguments[]) {
    static const struct option options[] = {{"set", required_argument, NULL, 's'}, {0}};
    struct recipe recipe = {.base = cnf_present_path()};
    while (next_option(count, arguments, options) != -1) recipe_set(&recipe, optarg);
    if (optind == count) usage_error("no command to run");

    if (setenv("OPENSSL_CONF", lasting_file(recipe_text(&recipe)), 1) != 0) err(EXIT_FAILURE, NULL);
    execvp(arguments[optind], arguments + optind);
    err(errno == ENOENT ? 127 : 126, "%s", arguments[optind]);
}
