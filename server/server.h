/* The HTTP front end. */
#pragma once

/* Serves until a signal, or does the action that a flag names. `arguments` ends with NULL, and
 * lacks the program's name. Returns the exit status. */
int server_main(char *const *arguments);
