/* The settings of one run, from flags, variables and a JSON file, in that order of precedence.
 * One thread loads them at start; after that any thread may read them. */
#pragma once

#include <stdio.h>

#include "core/backend.h"
#include "core/error.h"
#include "core/log.h"

/* The exit status for a bad setting, command or spec. */
enum { EXIT_BAD_SETTING = 2 };

enum action { ACTION_SERVE, ACTION_HEALTH_CHECK, ACTION_HELP, ACTION_VERSION };

/* config/setting_table.c describes each. Text is NULL when not set; a list has commas between its
 * items; times are seconds. */
struct settings {
    enum action action;
    char *config;
    char *host;
    size_t port;
    enum backend backend;
    size_t gpu_device, gpu_memory;
    size_t threads, queue, memory;
    size_t max_body, max_pixels;
    double deadline;
    double upload_timeout, download_timeout, idle_timeout;
    double drain_delay, drain_timeout;
    char *api_keys, *api_keys_file;
    char *token_secrets, *token_secrets_file, *token_audience;
    size_t jobs_per_caller; /* 0 for no limit. */
    char *trusted_proxies;
    char *cors_origins;
    char *kernels, *presets, *models;
    char *sources, *public_sources;
    size_t cache_seconds;
    enum log_format log_format;
    enum log_level log_level;
};

/* `arguments` (without the program's name) and `environment` end with NULL. An error's detail names
 * the setting and where it was given; a bad one is ERROR_BAD_SPEC. `settings` owns its text: call
 * settings_free() after either outcome. */
bool settings_load(struct settings *settings, char *const *arguments, char *const *environment,
                   struct error *error);
void settings_free(struct settings *settings);

/* settings_load(), with the settings in the JSON text `defaults` in place of the usual defaults. */
bool settings_load_over(struct settings *settings, const char *defaults, char *const *arguments,
                        char *const *environment, struct error *error);

/* Applies the text of a settings file over what `settings` holds. */
bool settings_apply_json(struct settings *settings, struct bytes json, struct error *error);

void settings_write_help(FILE *out);
