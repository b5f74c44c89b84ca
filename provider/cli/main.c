/* The montlane command: its subcommands and their usage. */
#include <err.h>
#include <openssl/ssl.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels/common.h"
#include "provider/cli/cli.h"

static const struct command {
    const char *name;
    int (*run)(int count, char *arguments[]);
    const char *arguments, *purpose;
} commands[] = {
    {"status", command_status, "[--pid PID] [--json]",
     "Says whether Montlane is active, under the present configuration or in a running process, and if not, why.\n"
     "    Exits 0 only if it is active."},
    {"run", command_run, "[--set KEY=VALUE]... -- COMMAND...", "Runs a command with Montlane on."},
    {"config", command_config, "[--system-wide] [--set KEY=VALUE]... [--base FILE] [--output FILE] | --check [FILE]",
     "Prints an OpenSSL configuration that adds Montlane to the present one, or to the --base file. By default it is\n"
     "    for one service's OPENSSL_CONF; --system-wide gives a drop-in for the system's openssl.cnf to include.\n"
     "    --check fails if a configuration changes anything but Montlane."},
    {"stats", command_stats, "FOLDER [--json | --prometheus]", "Prints what has been counted in a stats_dir."},
    {"speed", command_speed, "[--seconds N] [--set KEY=VALUE]... [ALGORITHM...]",
     "Times stock OpenSSL and Montlane in turns. An algorithm is rsaBITS, ecdsapBITS, ecdhpBITS or x25519;\n"
     "    rsa, ecdsa and ecdh stand for their usual lengths."},
    {"tune", command_tune, "[--output FILE] [--seconds N] [--set KEY=VALUE]...",
     "Measures where each route wins on this machine, in under a minute, and writes a file for the tuning_file\n"
     "    setting: montlane.tuning by default. It heeds the settings backend, threads, gpu and gpu_device."},
};

static const struct command *chosen;

static void print_usage(FILE *out) {
    for (const struct command *command = commands; command < commands + ML_COUNT(commands); command++)
        if (!chosen || chosen == command)
            fprintf(out, "montlane %s %s\n    %s\n", command->name, command->arguments, command->purpose);
    if (!chosen) fputs("montlane --version\n", out);
}

_Noreturn void usage_error(const char *problem) {
    if (problem) warnx("%s", problem);
    print_usage(stderr);
    exit(2);
}

int next_option(int count, char *arguments[], const struct option options[]) {
    /* The options of the command that `run` starts are not ours. */
    int option = getopt_long(count, arguments, chosen->run == command_run ? "+" : "", options, NULL);
    if (option == '?') usage_error(NULL);
    return option;
}

static bool asks_for_help(const char *word) {
    return word && (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0);
}

static int dispatch(int count, char *arguments[]) {
    if (count < 1) usage_error(NULL);
    if (strcmp(arguments[0], "--version") == 0) {
        puts("montlane " MONTLANE_VERSION);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < ML_COUNT(commands); i++)
        if (strcmp(arguments[0], commands[i].name) == 0) chosen = &commands[i];
    if (asks_for_help(arguments[chosen ? 1 : 0])) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (!chosen) usage_error("unknown subcommand");
    return chosen->run(count, arguments);
}

int main(int count, char *arguments[]) {
    /* Configurations are what this program examines, so each subcommand loads the one that it means. */
    OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG, NULL);
    int status = dispatch(count - 1, arguments + 1);
    if (fflush(stdout) != 0 || ferror(stdout)) err(EXIT_FAILURE, "cannot write the output");
    return status;
}
