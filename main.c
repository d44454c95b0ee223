/* Chooses between the two front ends. */
#include "cli/cli.h"
#include "engine/engine.h"
#include "server/server.h"

int main(int argc, char **argv)
{
    engine_prepare_process();
    char **arguments = argv + (argc > 0);
    const bool starts_with_word = arguments[0] && arguments[0][0] != '-';
    return starts_with_word ? cli_main(arguments) : server_main(arguments);
}
