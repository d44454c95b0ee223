/* The command line: the front end that filters files in this process, with no server. */
#pragma once

/* `arguments` starts with an op's name or "process", and ends with NULL. Returns the exit status,
 * or exits with it. */
int cli_main(char *const *arguments);
