/* The subcommands of `montlane`. Each takes its arguments as main() does, and returns the exit status. */
#ifndef PROVIDER_CLI_CLI_H
#define PROVIDER_CLI_CLI_H

#include <getopt.h>

int command_status(int count, char *arguments[]);
int command_run(int count, char *arguments[]);
int command_config(int count, char *arguments[]);
int command_stats(int count, char *arguments[]);
int command_speed(int count, char *arguments[]);
int command_tune(int count, char *arguments[]);

/* getopt_long() for long options only. It ends the program at an unknown one. */
int next_option(int count, char *arguments[], const struct option options[]);

/* Ends with the problem, the subcommand's usage and status 2. */
_Noreturn void usage_error(const char *problem);

#endif
