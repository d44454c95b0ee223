/* A command's life: read its words, check its spec once, find its files, and run them. */
#include "cli/cli.h"

#include <stdlib.h>
#include <unistd.h>

#include "cli/console.h"
#include "cli/help.h"
#include "cli/session.h"
#include "cli/whole_file.h"
#include "codec/helper/helper.h"

/* A server's limits protect its other callers, and a command has none. */
static const char own_defaults[] =
    "{\"deadline\": 1e6, \"max_body\": \"1024G\", \"log_level\": \"warn\", "
    "\"log_format\": \"text\"}";

/* All that can make the command a bad one, whatever its files hold. */
static bool prepare(struct session *session, const struct command *command,
                    const struct settings *settings, struct error *error)
{
    return command_check(command, error) && inputs_open(&session->inputs, command, error) &&
           destination_choose(&session->destination, command, &session->inputs, error) &&
           recipe_load(&session->recipe, command, settings,
                       destination_format(&session->destination), error) &&
           destination_open(&session->destination, &session->recipe, error);
}

static int report_bad_command(const struct command *command, const struct error *error)
{
    console_refuse(command->name ? command->name : "process", error);
    return EXIT_BAD_SETTING;
}

static int filter(const struct command *command, const struct settings *settings)
{
    if (!whole_files_start() || !log_start(settings->log_format, settings->log_level)) {
        console_say("cannot start a thread");
        return EXIT_FAILURE;
    }
    memory_set_limit(settings->memory);
    helper_start_on_demand();

    struct session session = {0};
    struct error error;
    const int status = !prepare(&session, command, settings, &error)
                           ? report_bad_command(command, &error)
                       : session_run(&session, settings) ? EXIT_SUCCESS
                                                         : EXIT_FAILURE;
    helper_stop();
    log_flush();
    /* The GPU may still be starting, or be lost, and nothing is gained by waiting to release it. */
    if (session.engines.tried_gpu)
        _exit(status);
    engines_stop(&session.engines);
    recipe_free(&session.recipe);
    destination_close(&session.destination);
    inputs_close(&session.inputs);
    return status;
}

static int act(const struct command *command, const struct settings *settings)
{
    struct error error;
    switch (settings->action) {
    case ACTION_HELP:
        return help_write(command->name, &error) ? EXIT_SUCCESS
                                                 : report_bad_command(command, &error);
    case ACTION_SERVE:
        return filter(command, settings);
    default:
        fail(&error, ERROR_BAD_SPEC, "--version and --health-check go without an op");
        return report_bad_command(command, &error);
    }
}

int cli_main(char *const *arguments)
{
    struct command command;
    struct settings settings = {0};
    struct error error;
    const bool read = command_read(&command, arguments, &error) &&
                      settings_load_over(&settings, own_defaults, command.flags, environ, &error);
    const int status = read ? act(&command, &settings) : report_bad_command(&command, &error);
    settings_free(&settings);
    command_free(&command);
    return status;
}
