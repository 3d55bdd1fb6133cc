/* The subcommands of `tenure`. Each gets argv with its own name first. */
#ifndef TENURE_TOOL_COMMANDS_H
#define TENURE_TOOL_COMMANDS_H

enum exit_status { STATUS_DONE = 0, STATUS_FAILED = 1, STATUS_USAGE = 2 };

int run_command(int argc, char **argv);

int flags_command(int argc, char **argv);

int analyze_command(int argc, char **argv);

int compare_command(int argc, char **argv);

#endif
